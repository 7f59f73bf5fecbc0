#pragma once

#include "ops/recorded/recorded_result.h"
#include "ops/table/keyed_table.h"

namespace cleave::core {

/// Some files of a result as one table, whose columns have the names of those that the input has for them.
struct WrittenParts {
  /// `input` is the table that they are to be compared with, and `asked` says how that is read.
  static WrittenParts open(Job& job, const RecordedResult& result, std::span<const Json* const> files,
                           const KeyedTable& input, const InputOptions& asked, const std::optional<std::string>& tag);

  /// Checks all rows. The frame of the result holds the `kept` columns.
  RowSource scan(Job& job, std::span<const KeyColumn> kept);

  Table table{};
  /// The columns that the files themselves hold, but for the tag.
  std::vector<std::uint32_t> columns{};
  std::optional<std::uint32_t> tag{};
};

}  // namespace cleave::core
