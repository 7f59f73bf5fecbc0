// Rows that people put in a table and that are no data. Only the two ends of a file are looked at.

#include <cmath>

#include "base/ascii.h"
#include "base/text.h"
#include "io/formats/csv/csv.h"
#include "io/formats/csv/sample.h"

namespace cleave::core {
namespace {

/// Up to `count` bytes from `offset`, with a line end if they are the file's last.
Array<char> read_lines(const InputBytes& bytes, std::uint64_t offset, std::uint64_t count) {
  Array<char> text(0);
  bytes.append(offset, count, text);
  if (offset + text.size() == bytes.size()) text.push_back('\n');
  return text;
}

/// Where the first row starts, if it has no number or date, and has words above at least half of the columns that do.
std::optional<std::size_t> find_units(std::string_view text, const Dialect& dialect) {
  // Most tables show a plain number at once, which spares thousands of small files the closer look.
  for (const std::string& cell : split_at(text.substr(0, text.find_first_of("\r\n\"")), dialect.separator[0])) {
    if (!cell.empty() && is_digit(cell[0]) && cell.find_first_not_of("0123456789.") == std::string::npos)
      return std::nullopt;
  }
  const Sample rows(text, dialect);
  std::size_t typed_columns = 0;
  std::size_t units = 0;
  for (std::size_t field = 0; rows.lines() > 2 && field < rows.fields(0); ++field) {
    const Evidence own = rows.typed(0, field).evidence;
    if (own.has(Evidence::integer | Evidence::fraction | Evidence::date)) return std::nullopt;
    if (rows.kind_below(0, field) == 0) continue;
    ++typed_columns;
    units += own.has(Evidence::text) ? 1 : 0;
  }
  return units > 0 && 2 * units >= typed_columns ? std::optional(rows.start(0)) : std::nullopt;
}

bool says_total(std::string_view cell) {
  constexpr std::string_view words[] = {"total",  "totals",    "grand total", "subtotal", "sum",    "summe",
                                        "gesamt", "insgesamt", "totaal",      "totale",   "totalt", "итого",
                                        "Итого",  "合计",      "总计",        "合計"};
  const std::string plain = lower(trim(cell.substr(0, cell.find_first_of(":("))));
  return std::ranges::count(words, plain) > 0;
}

/// Whether each number of the last row is the sum of three or more above it.
bool ends_with_sums(const Sample& rows) {
  const std::size_t last = rows.lines() - 1;
  bool has_sum = false;
  for (std::size_t field = 0; field < rows.fields(last); ++field) {
    const Cell total = rows.typed(last, field);
    if (!total.evidence.has(Evidence::integer | Evidence::fraction)) continue;
    double sum = 0;
    std::size_t terms = 0;
    for (std::size_t row = 0; row < last; ++row) {
      const double term = rows.fields(row) == rows.fields(last) ? rows.typed(row, field).number : 0;
      sum += term;
      terms += term != 0 ? 1 : 0;
    }
    if (terms < 3 || std::abs(sum - total.number) > 1e-9 * std::abs(sum)) return false;
    has_sum = true;
  }
  return has_sum;
}

/// Where the last row starts, if it is labelled as totals and no other row is, or has no label and holds the sums.
std::optional<std::uint64_t> find_totals(const InputBytes& bytes, const FileHead& head, std::uint64_t window) {
  std::uint64_t offset = bytes.size() - std::min(window, bytes.size() - head.data_begin);
  const Array<char> tail = read_lines(bytes, offset, window);
  const std::string_view text = view_of(tail);
  const std::size_t filled = text.find_last_not_of(cat(" \t\r\n", head.dialect.separator));
  const std::size_t end = filled == std::string_view::npos ? filled : text.find_last_of("\r\n", filled);
  if (end == std::string_view::npos) return std::nullopt;
  if (is_digit(text[end + 1])) return std::nullopt;
  offset += end + 1;
  const Sample last(text.substr(end + 1), head.dialect);
  if (last.lines() != 1 || last.stray_quotes() > 0 || last.fields(0) != head.names.size()) return std::nullopt;
  std::size_t label = 0;
  while (label + 1 < last.fields(0) && trim(last.cell(0, label)).empty()) ++label;
  const bool is_labelled = says_total(last.cell(0, label));
  if (label == 0 && !is_labelled) return std::nullopt;

  const Array<char> top = read_lines(bytes, head.data_begin, 1 << 16);
  const Sample rows(view_of(top), head.dialect);
  const bool is_whole = rows.lines() > 0 && head.data_begin + rows.start(rows.lines() - 1) == offset;
  if (!is_labelled) return is_whole && ends_with_sums(rows) ? std::optional(offset) : std::nullopt;
  for (std::size_t row = 0; row + (is_whole ? 1 : 0) < rows.lines(); ++row) {
    if (rows.fields(row) > label && rows.cell(row, label) == last.cell(0, label)) return std::nullopt;
  }
  for (std::size_t field = label + 1; field < last.fields(0); ++field) {
    // Totals may be spelled as no other row is, such as $1,200.
    if (std::ranges::any_of(last.cell(0, field), is_digit)) return offset;
  }
  return std::nullopt;
}

}  // namespace

void warn_of_odd_rows(const InputBytes& bytes, const ReadOptions& options, FileHead& head) {
  if (head.names.empty() || head.data_begin >= bytes.size()) return;
  const auto warn = [&](std::uint64_t offset, const char* what, const char* skip) {
    head.warnings.emplace_back(line_at(bytes, offset), cat("this looks like a row of ", what, ", but is read as data; ",
                                                           option(skip, "1"), " leaves it out"));
  };
  const std::uint64_t window = std::min<std::uint64_t>(16 * head.record_size + 256, 1 << 20);
  if (!options.skip_first && !head.header.empty()) {
    const Array<char> top = read_lines(bytes, head.data_begin, window);
    if (const auto units = find_units(view_of(top), head.dialect))
      warn(head.data_begin + *units, "units", "skip-first");
  }
  if (options.skip_last || options.enough_lines > 0) return;
  if (const auto totals = find_totals(bytes, head, window)) warn(*totals, "totals", "skip-last");
}

}  // namespace cleave::core
