#pragma once

// Between files and frames, and between formats.

#include "ops/table/input_options.h"
#include "ops/table/output_options.h"

namespace cleave::core {

class LoadRequest final : public Request {
 public:
  void declare(OptionSet& options) override;
  Json run(const Context& context) override;
  /// Without a name, the frame lasts as long as its handle.
  FrameHandle load(const Context& context) const;

 private:
  std::string name_;
  std::vector<std::string> paths_;
  InputOptions input_;
  OutputOptions output_;
};

class SaveRequest final : public Request {
 public:
  void declare(OptionSet& options) override;
  Json run(const Context& context) override;
  Json save(const Context& context, const FrameHandle& frame) const;

 private:
  std::string name_;
  InputOptions input_;
  OutputOptions output_;
};

}  // namespace cleave::core
