#pragma once

// From what a workbook stores of a cell to its text in the table.

#include <optional>
#include <string>

#include "base/array.h"

namespace cleave::core {

inline constexpr std::uint32_t most_sheet_rows = 1'048'576;
inline constexpr std::uint32_t most_sheet_columns = 16'384;

/// Counted from 0.
struct CellPlace {
  /// Reads "B12", within the limits of a sheet.
  static std::optional<CellPlace> named(std::string_view name);
  std::string name() const;

  std::uint32_t row = 0;
  std::uint32_t column = 0;
};

/// What a cell's number format says about the meaning of its number.
struct NumberFormat {
  static NumberFormat of_code(std::string_view code);
  static NumberFormat built_in(std::uint64_t id);

  /// A duration's hours go on past 24.
  enum Kind : std::uint8_t { number, date, date_and_time, time, duration };
  Kind kind = number;
  /// A format of zeros alone pads whole numbers, such as postal codes, to so many digits.
  std::uint8_t digits = 0;
};

struct NumberStyle {
  NumberFormat format{};
  bool counts_from_1904 = false;
  /// A formula computed it, so its last digits may be noise that Excel does not show.
  bool is_computed = false;
};

/// Appends the text of a cell that stores a number. Returns false if `stored` is none.
bool append_number_cell(std::string_view stored, NumberStyle style, Array<char>& out);
/// Likewise for a cell that stores a time in ISO 8601.
void append_iso_cell(std::string_view stored, NumberFormat format, Array<char>& out);
/// Appends a text, with the characters that `_x000D_` and its like stand for.
void append_unescaped_cell(std::string_view stored, Array<char>& out);

}  // namespace cleave::core
