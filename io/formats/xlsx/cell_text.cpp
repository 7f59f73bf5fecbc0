#include "io/formats/xlsx/cell_text.h"

#include <fast_float/fast_float.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/ascii.h"
#include "base/text.h"
#include "frame/calendar.h"
#include "frame/json_text.h"
#include "frame/value_text.h"
#include "io/text/time_parser.h"

namespace cleave::core {
namespace {

constexpr std::int64_t milliseconds_per_day = 1000 * seconds_per_day;
/// The serial numbers of the first day of the year 1, and of the day after the year 9999.
constexpr double earliest_serial = -693'593;
constexpr double end_of_serials = 2'958'466;
/// Excel counts 29 February 1900, which never was.
constexpr std::int64_t false_leap_day = 60;
constexpr double exact_integers = 9'007'199'254'740'992;

/// The first section of a format's code in small letters, without its literal text, colours and locales.
std::string placeholders_of(std::string_view code) {
  std::string kept;
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char letter = code[at];
    if (letter == '"' || letter == '[') {
      const std::size_t end = std::min(code.find(letter == '"' ? '"' : ']', at + 1), code.size());
      const std::string inside = lower(code.substr(at + 1, end - at - 1));
      const bool is_elapsed = letter == '[' && !inside.empty() && inside.find_first_not_of("hms") == std::string::npos;
      if (is_elapsed) kept += "[" + inside;
      at = end;
    } else if (letter == '\\' || letter == '_' || letter == '*') {
      ++at;
    } else {
      kept += letter;
    }
  }
  return lower(kept);
}

void append_two_digits(char before, std::int64_t number, Array<char>& out) {
  out.append(std::array{before, static_cast<char>('0' + number / 10), static_cast<char>('0' + number % 10)});
}

/// As 07:30:00.25, with any number of hours.
void append_clock(std::int64_t milliseconds, Array<char>& out) {
  if (milliseconds < 0) out.push_back('-');
  const std::int64_t seconds = std::abs(milliseconds) / 1000;
  out.append(cat(seconds < 36'000 ? "0" : "", seconds / 3600));
  append_two_digits(':', seconds / 60 % 60, out);
  append_two_digits(':', seconds % 60, out);
  if (milliseconds % 1000 == 0) return;
  out.append(cat(".", std::to_string(1000 + std::abs(milliseconds) % 1000).substr(1)));
  while (out.back() == '0') out.resize(out.size() - 1);
}

/// Excel keeps times to the millisecond.
void append_serial(double serial, NumberStyle style, Array<char>& out) {
  const std::int64_t milliseconds = std::llround(serial * milliseconds_per_day);
  const std::int64_t day = floor_divide(milliseconds, milliseconds_per_day);
  const std::int64_t clock = floor_remainder(milliseconds, milliseconds_per_day);
  const NumberFormat::Kind kind = style.format.kind;
  if (kind == NumberFormat::duration || (kind == NumberFormat::time && day <= 0))
    return append_clock(milliseconds, out);
  if (style.counts_from_1904) {
    out.append(text_of(DataType{Type::date}, day + days_of(1904, 1, 1).value_or(0)));
  } else if (day == false_leap_day) {
    out.append(std::string_view("1900-02-29"));
  } else {
    // Excel has no days before 1900, and the programs that have them count on from the later ones.
    const bool is_before_leap_day = day >= 0 && day < false_leap_day;
    out.append(text_of(DataType{Type::date}, day + days_of(1899, 12, is_before_leap_day ? 31 : 30).value_or(0)));
  }
  if (kind == NumberFormat::date && clock == 0) return;
  out.push_back(' ');
  append_clock(clock, out);
}

/// Excel shows 15 digits. Where the last three of them are zeros, what follows is the noise of binary fractions.
double without_noise(double number) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.begin(), text.end(), number, std::chars_format::scientific, 14).ptr;
  if (std::string_view(text.data(), end).find("000e") != std::string_view::npos)
    fast_float::from_chars(text.data(), end, number);
  return number;
}

}  // namespace

std::optional<CellPlace> CellPlace::named(std::string_view name) {
  std::uint32_t column = 0;
  for (; !name.empty() && name[0] >= 'A' && name[0] <= 'Z' && column <= most_sheet_columns; name.remove_prefix(1))
    column = 26 * column + (name[0] - 'A' + 1);
  const std::uint64_t row = parse_count(name).value_or(0);
  if (column == 0 || column > most_sheet_columns || row == 0 || row > most_sheet_rows) return std::nullopt;
  return CellPlace{static_cast<std::uint32_t>(row - 1), column - 1};
}

std::string CellPlace::name() const {
  std::string letters;
  for (std::uint32_t rest = column + 1; rest > 0; rest = (rest - 1) / 26)
    letters.insert(letters.begin(), static_cast<char>('A' + (rest - 1) % 26));
  return cat(letters, row + 1);
}

NumberFormat NumberFormat::of_code(std::string_view code) {
  constexpr std::size_t most_digits = 30;
  if (code.size() <= most_digits && code.find_first_not_of('0') == std::string_view::npos)
    return {number, static_cast<std::uint8_t>(code.size())};
  const std::string kept = placeholders_of(code);
  const auto has = [&kept](const char* letters) { return kept.find_first_of(letters) != std::string::npos; };
  // Zeros in a time stand for parts of a second. Elsewhere, letters beside them are a unit, as in `0.0 m`.
  if (has("#?@") || (has("0") && kept.find("s.0") == std::string::npos && kept.find("s,0") == std::string::npos))
    return {};
  if (has("[")) return {duration};
  if (has("hs")) return {has("yd") || kept.find("mmm") != std::string::npos ? date_and_time : time};
  return {has("ymd") ? date : number};
}

/// ECMA-376, part 1, 18.8.30. The ids from 27 to 36 and from 50 on belong to East Asian and Thai locales.
NumberFormat NumberFormat::built_in(std::uint64_t id) {
  const auto is_in = [id](std::uint64_t first, std::uint64_t last) { return id >= first && id <= last; };
  if (is_in(14, 17) || is_in(27, 31) || is_in(34, 36) || is_in(50, 58) || is_in(71, 74) || id == 81) return {date};
  if (is_in(18, 21) || is_in(32, 33) || is_in(75, 76) || id == 45 || id == 47 || id == 78 || id == 80) return {time};
  if (id == 22 || id == 77) return {date_and_time};
  return {id == 46 || id == 79 ? duration : number};
}

bool append_number_cell(std::string_view stored, NumberStyle style, Array<char>& out) {
  const bool is_time = style.format.kind != NumberFormat::number;
  // Other programs store more digits than a double holds.
  if (!is_time && !stored.empty() && stored[0] != '0' && std::ranges::all_of(stored, is_digit)) {
    for (std::size_t digits = stored.size(); digits < style.format.digits; ++digits) out.push_back('0');
    out.append(stored);
    return true;
  }
  double number = 0;
  const auto [end, error] = fast_float::from_chars(stored.data(), stored.data() + stored.size(), number);
  if (error != std::errc() || end != stored.data() + stored.size()) return false;
  if (is_time && number >= earliest_serial && number < end_of_serials) {
    append_serial(number, style, out);
    return true;
  }
  if (stored.size() > 1 && stored[0] == '-' && stored[1] != '0' && std::ranges::all_of(stored.substr(1), is_digit)) {
    out.append(stored);
    return true;
  }
  if (style.is_computed && number != std::trunc(number)) number = without_noise(number);
  if (number == 0) number = 0;  // Excel shows no sign there.
  const bool is_plain = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) <= exact_integers);
  std::array<char, 48> text{};
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string_view spelled(text.data(), std::to_chars(text.begin(), text.end(), number, format).ptr);
  for (std::size_t digits = spelled.size(); digits < style.format.digits && std::ranges::all_of(spelled, is_digit);
       ++digits)
    out.push_back('0');
  out.append(spelled);
  return true;
}

void append_iso_cell(std::string_view stored, NumberFormat format, Array<char>& out) {
  const auto time = parse_time(stored);
  if (!time || !time->day_first) return out.append(stored.substr(stored.starts_with('T') ? 1 : 0));
  const std::int64_t milliseconds =
      *time->day_first * milliseconds_per_day + 1000 * time->seconds + (time->nanoseconds + 500'000) / 1'000'000;
  const bool is_day =
      !time->has_clock || (format.kind == NumberFormat::date && milliseconds % milliseconds_per_day == 0);
  out.append(is_day ? text_of(DataType{Type::date}, floor_divide(milliseconds, milliseconds_per_day))
                    : text_of({.kind = Type::timestamp, .scale = 3}, milliseconds));
}

void append_unescaped_cell(std::string_view stored, Array<char>& out) {
  constexpr std::size_t escape_size = 7;
  const auto starts_with_escape = [&stored] {
    return stored.size() >= escape_size && stored.starts_with("_x") && stored[6] == '_' &&
           stored.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  };
  for (std::size_t mark = stored.find("_x"); mark != std::string_view::npos; mark = stored.find("_x")) {
    out.append(stored.substr(0, mark));
    stored.remove_prefix(mark);
    // JSON's escapes are units of UTF-16 too, and two of them may make one character.
    std::string units;
    for (; starts_with_escape(); stored.remove_prefix(escape_size)) units += cat("\\u", stored.substr(2, 4));
    std::string scratch(units.size(), 0);
    out.append(units.empty() ? "_" : unescape_json(units, scratch.data()).value_or(""));
    if (units.empty()) stored.remove_prefix(1);
  }
  out.append(stored);
}

}  // namespace cleave::core
