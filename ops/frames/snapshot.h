#pragma once

// Frames in a folder, as their encoded chunks. docs/snapshots.md lays the files out.

#include <map>

#include "mrtask/store/frame_handle.h"
#include "ops/request.h"

namespace cleave::core {

class SnapshotRequest final : public Request {
 public:
  void declare(OptionSet& options) override;
  Json run(const Context& context) override;
  /// Writes these frames under these names, in place of those of the operands.
  Json write(const Context& context, const std::map<std::string, FrameHandle>& frames) const;

 private:
  std::string folder_;
  std::vector<std::string> names_;
  bool force_ = false;
  bool on_client_ = false;
};

class RestoreRequest final : public Request {
 public:
  void declare(OptionSet& options) override;
  Json run(const Context& context) override;
  std::vector<FrameHandle> restore(const Context& context) const;

 private:
  std::string folder_;
  std::vector<std::string> names_;
  bool force_ = false;
  bool on_client_ = false;
};

}  // namespace cleave::core
