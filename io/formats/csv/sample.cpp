#include "io/formats/csv/sample.h"

#include <array>
#include <map>
#include <ranges>

namespace cleave::core {
namespace {

constexpr std::size_t rows_judged = 1000;
constexpr std::size_t records_sampled = rows_judged + 100;
constexpr std::uint32_t any_number = Evidence::integer | Evidence::fraction;

bool is_year(const Cell& cell) {
  return cell.evidence.has(Evidence::integer) && cell.integer >= 1800 && cell.integer <= 2200;
}

/// The vector code is for few and long records: it cannot stop early, and declines stray quotes.
Marks scan_sample(std::string_view text, const Dialect& dialect, std::size_t& stray_quotes) {
  if (Marks marks; text.size() > 256 * records_sampled && scan_by_vectors(text, dialect, true, marks) &&
                   marks.records() < records_sampled) {
    list_separators(marks);
    return marks;
  }
  return scan_plainly(text, dialect, records_sampled, &stray_quotes);
}

}  // namespace

Sample::Sample(std::string_view text, Dialect dialect)
    : text_(text), dialect_(std::move(dialect)), marks_(scan_sample(text, dialect_, stray_quotes_)) {
  for (std::size_t record = 0; record < marks_.records(); ++record) {
    const std::size_t begin = marks_.start_of(text, record);
    if (!is_blank(text.substr(begin, marks_.line_ends[record] - begin), dialect_)) records_.push_back(record);
  }
  std::map<std::size_t, std::size_t> votes;
  std::size_t voters = 0;
  std::size_t best = 0;
  for (std::size_t line = 0; line < lines(); ++line) {
    if (is_comment(line)) continue;
    ++voters;
    if (fields(line) > 1 && ++votes[fields(line)] > best) best = votes[width_ = fields(line)];
  }
  agreement_ = voters == 0 ? 0 : static_cast<double>(best) / static_cast<double>(voters);
}

std::string_view Sample::text(std::size_t line) const {
  return text_.substr(start(line), marks_.line_ends[records_[line]] - start(line));
}

std::string Sample::cell(std::size_t line, std::size_t field) const {
  CLEAVE_ASSERT(line < lines() && field < fields(line));
  const std::string_view spelled = field_of(text_, dialect_, marks_, records_[line], field);
  if (!dialect_.quotes || !spelled.starts_with('"')) return std::string(spelled);
  Array<char> scratch(spelled.size());
  return std::string(unquote(spelled, scratch.data()));
}

bool Sample::is_comment(std::size_t line) const {
  std::string_view spelled = text(line);
  if (spelled.starts_with('"')) spelled.remove_prefix(1);
  // A bare # or % is a common name of a column, and #fff or #tag a common value.
  const bool marked = std::ranges::any_of(std::array{"# ", "##", "// ", "% ", "%%"},
                                          [&](const char* mark) { return spelled.starts_with(mark); });
  return marked || spelled == "#";
}

bool Sample::follows_blank(std::size_t line) const { return line > 0 && records_[line] > records_[line - 1] + 1; }

bool Sample::is_spaced() const {
  std::size_t spaced = 0;
  std::size_t quoted = 0;
  for (std::size_t line = 0; line < lines(); ++line) {
    if (fields(line) != width_) continue;
    for (std::size_t i = marks_.first_separator(records_[line]); i < marks_.separators_before[records_[line]]; ++i) {
      const std::size_t after = marks_.separators[i] + dialect_.separator.size();
      if (text_[after] == ' ') {
        ++spaced;
      } else if (text_[after] == '"' && !text_.substr(after).starts_with("\" ")) {
        ++quoted;
      } else if (after != marks_.line_ends[records_[line]] && text_[after] != dialect_.separator[0] &&
                 text_[after] != '"') {
        return false;
      }
    }
  }
  return spaced > quoted;
}

Cell Sample::typed(std::size_t line, std::size_t field) const {
  const std::string spelled = cell(line, field);
  // Codes such as 00501 or +1 are text in a frame, but they are no names of columns.
  const Cell any = Cell::of(spelled, {.decimal_comma = dialect_.has_decimal_comma()});
  return any.evidence.has(Evidence::text) ? Cell::of(spelled, {.forced = Type::floating}) : any;
}

double Sample::typed_share() const {
  if (lines() == 0) return 0;
  const std::size_t count = std::min<std::size_t>(fields(lines() - 1), 100);
  double typed_cells = 0;
  for (std::size_t field = 0; field < count; ++field) {
    typed_cells += typed(lines() - 1, field).evidence.has(any_number | Evidence::date) ? 1 : 0;
  }
  return typed_cells / static_cast<double>(count);
}

std::uint32_t Sample::kind_below(std::size_t line, std::size_t field) const {
  Evidence evidence;
  for (std::size_t row = line + 1; row < std::min(lines(), line + 1 + rows_judged); ++row) {
    if (fields(row) == fields(line)) evidence.add(typed(row, field).evidence);
    if (evidence.has(Evidence::text | Evidence::boolean) || (evidence.has(any_number) && evidence.has(Evidence::date)))
      return 0;
  }
  return evidence.has(any_number) ? any_number : evidence.seen & Evidence::date;
}

/// As in `country,2020,2021`: its numbers are years in order, and those below them are not.
bool Sample::names_years(std::size_t line) const {
  std::vector<std::int64_t> years;
  bool years_below = true;
  for (std::size_t field = 0; field < fields(line); ++field) {
    const Cell name = typed(line, field);
    if (!name.evidence.has(any_number)) continue;
    if (!is_year(name)) return false;
    years.push_back(name.integer);
    bool some_year = false;
    for (std::size_t row = line + 1; row < std::min(lines(), line + 21); ++row) {
      some_year = some_year || (fields(row) == fields(line) && is_year(typed(row, field)));
    }
    years_below = years_below && some_year;
  }
  const bool in_order = std::ranges::adjacent_find(years, std::greater_equal()) == years.end() ||
                        std::ranges::adjacent_find(years, std::less_equal()) == years.end();
  const bool has_names = years.size() < fields(line);
  return !years.empty() && in_order && (has_names || years.size() > 1) && (!years_below || years.size() > 2);
}

Sample::Role Sample::role_of(std::size_t line) const {
  bool fits_below = false;
  for (std::size_t field = 0; field < fields(line); ++field) {
    const Evidence own = typed(line, field).evidence;
    if (own.has(any_number | Evidence::date) && fits_below) continue;
    // pandas leaves its index without a name; any other gap may be a null.
    if (own.has(Evidence::null_word) && (field > 0 || !cell(line, field).empty())) continue;
    const std::uint32_t below = kind_below(line, field);
    if (below != 0 && !own.has(below)) return Role::header;
    fits_below = fits_below || below != 0;
  }
  // Numbers with nothing below them are a row.
  const auto is_number = [&](std::size_t field) { return typed(line, field).evidence.has(any_number); };
  if (line + 1 == lines() && std::ranges::all_of(std::views::iota(std::size_t{0}, fields(line)), is_number))
    return Role::data;
  if (!fits_below) return Role::unknown;
  return names_years(line) ? Role::header : Role::data;
}

}  // namespace cleave::core
