#include "tools/text_table.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "tools/terminal.h"

namespace cleave::tools {
namespace {

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

std::size_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string fitted(std::string_view cell, std::size_t widest) {
  std::string text = core::printable(cell.substr(0, 4 * widest + 4));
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
    if (!whole && !rows_.empty() &&
        std::ranges::all_of(rows_, [i](const auto& row) { return i >= row.size() || row[i].empty(); }))
      continue;
    std::vector<std::string> cells{fitted(column.title, column.widest)};
    for (const auto& row : rows_) cells.push_back(i < row.size() ? fitted(row[i], column.widest) : "");
    const std::size_t width = width_of(std::ranges::max(cells, {}, width_of));
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string gap(width - width_of(cells[line]), ' ');
      lines[line] += column.right ? core::cat(gap, cells[line], "  ") : core::cat(cells[line], gap, "  ");
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  lines[0] = painted(lines[0], "1", STDOUT_FILENO);
  return core::join(lines, "\n") + "\n";
}

std::string cell_of(const core::Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string count_cell(const core::Json& value) {
  return value.is_number() ? core::with_commas(value.get<std::uint64_t>()) : "";
}

std::string rounded_cell(const core::Json& value) {
  return value.is_number_float() ? formatted(value.get<double>(), std::chars_format::general, 6) : cell_of(value);
}

std::string percent_cell(double part, double whole) {
  return whole > 0 ? formatted(100 * part / whole, std::chars_format::fixed, 1) + "%" : "";
}

}  // namespace cleave::tools
