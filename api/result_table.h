#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/arguments.h"
#include "api/context.h"
#include "api/file_options.h"
#include "base/json.h"
#include "io/output/output.h"

namespace cleave::core {

/// Where a verb leaves the table that it computes: in the file of `-o`, or in the shell as the frame of `--as`.
class ResultTable {
 public:
  /// Throws usage errors.
  ResultTable(const Context& context, const Arguments& arguments);

  /// Throws if the file is in the way, so call it before the work.
  void open(Job& job, std::vector<std::string> inputs);
  /// The `file` or the `name`, and the `rows`.
  Json write(Job& job, const FrameInfo& table);

 private:
  WriteOptions options_;
  std::string frame_name_;
  NodeId writer_ = 0;
  std::optional<Output> output_;
};

/// Fills in the format that the output's name tells, unless `--to` has. Throws usage errors.
void settle_format(WriteOptions& options);

}  // namespace cleave::core
