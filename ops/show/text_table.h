#pragma once

#include <vector>

#include "base/json.h"

namespace cleave::core {

/// Aligned columns of text for people. Cells are escaped, and long ones shortened.
class TextTable {
 public:
  struct Column {
    std::string title;
    bool right = false;
    std::size_t widest = 40;
  };

  explicit TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add_row(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  /// Columns whose cells are all empty are left out, unless `whole`.
  std::string render(bool whole = false) const;

  const std::vector<Column>& columns() const { return columns_; }
  /// Whether a column is left out.
  bool is_blank(std::size_t column) const;
  /// A column's title and then its cells, as they are shown.
  std::vector<std::string> shown_cells(std::size_t column) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

/// Text in one of a terminal's colours, such as "1;31". Printable text cannot forge one.
std::string coloured(std::string_view text, std::string_view colour);
/// For whatever is not a terminal that wants colour.
std::string without_colour(std::string_view text);

/// A value as a cell: nothing for null, text without quotes.
std::string cell_of(const core::Json& value);
/// A count with commas.
std::string count_cell(const core::Json& value);
/// Six significant digits.
std::string rounded_cell(const core::Json& value);
std::string percent_cell(double part, double whole);

}  // namespace cleave::core
