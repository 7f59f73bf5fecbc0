#pragma once

#include "ops/report/report_file.h"

namespace cleave::core {

/// Audits a result, then divides the input again in memory, and compares. Its `findings` decide the exit status.
class VerifyRequest final : public Request {
 public:
  void declare(OptionSet& options) override;
  Json run(const Context& context) override;

 private:
  Json verify(const Context& context) const;

  std::string folder_;
  std::vector<std::string> operands_;
  std::optional<std::string> manifest_path_;
  std::optional<std::string> old_folder_;
  InputOptions input_;
  ReportFile report_;
  /// The files that the manifest names, where they lie now.
  std::vector<Option> files_;
};

}  // namespace cleave::core
