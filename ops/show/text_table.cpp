#include "ops/show/text_table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace cleave::core {
namespace {

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

std::size_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string fitted(std::string_view cell, std::size_t widest) {
  std::string text = printable(cell.substr(0, 4 * widest + 4));
  if (width_of(text) <= widest) return text;
  while (width_of(text) >= widest) text.pop_back();
  return text + "…";
}

std::string formatted(double number, std::chars_format format, int precision) {
  std::array<char, 64> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, format, precision).ptr};
}

}  // namespace

std::string TextTable::render(bool whole) const {
  std::vector<std::string> lines(rows_.size() + 1);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    if (!whole && is_blank(i)) continue;
    const std::vector<std::string> cells = shown_cells(i);
    const std::size_t width = width_of(std::ranges::max(cells, {}, width_of));
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string gap(width - width_of(cells[line]), ' ');
      lines[line] += column.right ? cat(gap, cells[line], "  ") : cat(cells[line], gap, "  ");
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  lines[0] = coloured(lines[0], "1");
  return join(lines, "\n") + "\n";
}

bool TextTable::is_blank(std::size_t column) const {
  const auto lacks_it = [column](const auto& row) { return column >= row.size() || row[column].empty(); };
  return !rows_.empty() && std::ranges::all_of(rows_, lacks_it);
}

std::vector<std::string> TextTable::shown_cells(std::size_t column) const {
  const std::size_t widest = columns_[column].widest;
  std::vector<std::string> cells{fitted(columns_[column].title, widest)};
  for (const auto& row : rows_) cells.push_back(column < row.size() ? fitted(row[column], widest) : "");
  return cells;
}

std::string coloured(std::string_view text, std::string_view colour) {
  return cat("\x1b[", colour, "m", text, "\x1b[0m");
}

std::string without_colour(std::string_view text) {
  std::string plain;
  for (std::size_t start = 0; (start = text.find('\x1b')) != std::string_view::npos;) {
    plain += text.substr(0, start);
    text.remove_prefix(std::min(text.find('m', start), text.size() - 1) + 1);
  }
  return cat(plain, text);
}

std::string cell_of(const Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string count_cell(const Json& value) { return value.is_number() ? with_commas(value.get<std::uint64_t>()) : ""; }

std::string rounded_cell(const Json& value) {
  return value.is_number_float() ? formatted(value.get<double>(), std::chars_format::general, 6) : cell_of(value);
}

std::string percent_cell(double part, double whole) {
  return whole > 0 ? formatted(100 * part / whole, std::chars_format::fixed, 1) + "%" : "";
}

}  // namespace cleave::core
