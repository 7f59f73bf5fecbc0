#pragma once

#include "io/formats/xlsx/sheet.h"

namespace cleave::core {

/// Where a sheet's table lies, and what the types of its cells say about it.
struct TableArea {
  /// By the rules of docs/workbooks.md. `skip` is the number of rows above the table, if the user gave it.
  static TableArea of(const Sheet& sheet, std::optional<std::uint64_t> skip);

  std::uint32_t first_row = 0;
  /// The rows above it that hold something, and were taken for titles.
  std::uint32_t titles = 0;
  /// The sheet's columns that hold something from the first row on.
  std::vector<std::uint32_t> columns{};
  /// The first row is all text, and some column has other cells below.
  bool has_header = false;
  /// The places among `columns` of those that hold only text, but would be read as numbers or booleans.
  std::vector<std::uint32_t> seeming_numbers{};
};

}  // namespace cleave::core
