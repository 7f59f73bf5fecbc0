#pragma once

#include "ops/report/report.h"
#include "ops/table/input_options.h"

namespace cleave::core {

/// The option `report` of a command. The file is written by the caller's process, also on a cluster.
class ReportFile {
 public:
  /// Declares `force` too, unless the request has done so.
  void declare(OptionSet& options);
  bool is_wanted() const { return !path_.empty(); }

  /// Runs `work` on the tables. If a report is wanted, it is written afterwards, and this throws before the
  /// work if the file cannot be written, is in the way, or is an input.
  Report around(const Context& context, std::string_view command, std::span<const TableRef> tables,
                const std::function<Report(const Context&)>& work) const;

 private:
  void take_options(const OptionSet& options);
  std::vector<std::string> inputs(const Context& context, std::span<const TableRef> tables) const;
  void check(std::vector<std::string> inputs) const;

  std::string path_;
  bool force_ = false;
  /// As a shell would take them.
  std::string options_;
  /// The files that other options name.
  std::vector<std::string> named_files_;
};

}  // namespace cleave::core
