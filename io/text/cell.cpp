#include "io/text/cell.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/ascii.h"
#include "base/random.h"
#include "base/text.h"
#include "frame/calendar.h"

namespace cleave::core {
namespace {

using enum Evidence::Kind;

std::optional<Cell> integer_cell(std::string_view digits, bool minus) {
  const auto magnitude = parse_count(digits);
  if (!magnitude || (minus && *magnitude > std::uint64_t{1} << 63)) return std::nullopt;
  Cell cell{.evidence = {integer},
            .integer = static_cast<std::int64_t>(minus ? -*magnitude : *magnitude),
            .number = minus ? -static_cast<double>(*magnitude) : static_cast<double>(*magnitude)};
  if (minus) cell.evidence.seen |= negative;
  if (*magnitude > std::uint64_t{1} << 53) cell.evidence.seen |= past_53_bits;
  if (!minus && *magnitude > INT64_MAX) cell.evidence.seen |= past_63_bits;
  return cell;
}

std::optional<Cell> number_cell(std::string_view spelled, const CellRules& rules) {
  const bool plus = spelled.starts_with('+');
  const bool minus = take_sign(spelled);
  if (spelled.empty() || spelled[0] == '-') return std::nullopt;
  // Postal codes and telephone numbers only look like numbers.
  const bool padded = spelled.size() > 1 && spelled[0] == '0' && is_digit(spelled[1]);
  const bool whole = std::ranges::all_of(spelled, is_digit);
  if (!rules.forced && (padded || (plus && whole))) return std::nullopt;
  if (whole && rules.forced != Type::floating && rules.forced != Type::decimal) return integer_cell(spelled, minus);

  const bool comma = rules.decimal_comma && spelled.find(',') != std::string_view::npos;
  const std::size_t mark = spelled.find(comma ? ',' : '.');
  Cell cell{.evidence = {fraction}};
  const auto [end, error] =
      fast_float::from_chars_advanced(spelled.begin(), spelled.end(), cell.number,
                                      fast_float::parse_options(fast_float::chars_format::general, comma ? ',' : '.'));
  if (error != std::errc() || end != spelled.end() || std::isnan(cell.number)) return std::nullopt;
  // A code such as 12E345 is no number that a double could hold.
  const bool spells_infinity = spelled[0] == 'i' || spelled[0] == 'I';
  const bool spells_zero = spelled.find_first_of("123456789") >= spelled.find_first_of("eE");
  if ((std::isinf(cell.number) && !spells_infinity) || (cell.number == 0 && !spells_zero)) return std::nullopt;
  if (minus) cell.number = -cell.number;
  if (mark == std::string_view::npos) return cell;
  cell.evidence.seen |= comma ? decimal_comma : decimal_point;
  if (rules.forced == Type::decimal) cell.evidence.scale = static_cast<std::int32_t>(spelled.size() - mark - 1);
  return cell;
}

std::optional<Cell> boolean_cell(std::string_view spelled, const CellRules& rules) {
  const std::string word = lower(spelled.substr(0, 6));
  const auto is_any = [&](std::string_view plain, std::initializer_list<std::string_view> if_forced) {
    return word == plain || (rules.forced && std::ranges::count(if_forced, word) > 0);
  };
  if (is_any("true", {"1", "t", "y", "yes"})) return Cell{.evidence = {boolean}, .integer = 1};
  if (is_any("false", {"0", "f", "n", "no"})) return Cell{.evidence = {boolean}, .integer = 0};
  return std::nullopt;
}

std::optional<Cell> time_cell(std::string_view spelled, const CellRules& rules) {
  const auto time = parse_time(spelled, rules.date_format);
  if (!time) return std::nullopt;
  std::uint32_t seen = date | (time->has_zone ? zoned : unzoned);
  if (!time->day_first || !time->month_first) {
    seen |= time->day_first ? needs_day_first : needs_month_first;
  } else if (time->day_first != time->month_first) {
    seen |= either_order;
  }
  if (time->has_clock) seen |= Evidence::clock;
  if (time->nanoseconds % 1000 != 0) seen |= nanoseconds;
  constexpr std::int64_t days_in_nanoseconds = 106750;
  if (std::max(std::abs(time->day_first.value_or(0)), std::abs(time->month_first.value_or(0))) > days_in_nanoseconds) {
    seen |= far_year;
  }
  return Cell{.evidence = {seen}, .time = *time};
}

}  // namespace

bool is_null_word(std::string_view text) {
  constexpr std::array<std::string_view, 17> words{"",    "NA",  "NaN",  "nan", "NAN", "-nan", "null", "NULL", "Null",
                                                   "N/A", "n/a", "#N/A", "\\N", "?",   "None", "<NA>", "NaT"};
  return text.size() <= 4 && std::ranges::find(words, text) != words.end();
}

bool Evidence::settles_on_text() const {
  const int families = (has(boolean) ? 1 : 0) + (has(integer | fraction) ? 1 : 0) + (has(date) ? 1 : 0);
  return has(text) || families > 1 || has_all(past_63_bits | negative) || has_all(past_53_bits | fraction) ||
         has_all(decimal_point | decimal_comma) || has_all(needs_day_first | needs_month_first) ||
         has_all(zoned | unzoned) || has_all(nanoseconds | far_year);
}

Reading Reading::of(const Evidence& evidence, std::optional<Type> forced) {
  if (forced == Type::binary) return {{Type::binary}};
  if (evidence.settles_on_text() || evidence.lacks_day_order()) return {};
  if (forced == Type::decimal || forced == Type::uuid) return {{.kind = *forced, .bits = 128, .scale = evidence.scale}};
  const bool month_first = evidence.has(needs_month_first);
  if (evidence.has(Evidence::clock) || forced == Type::timestamp) {
    return {
        {.kind = Type::timestamp, .scale = evidence.has(nanoseconds) ? 9 : 6, .zone = evidence.has(zoned) ? "UTC" : ""},
        month_first};
  }
  if (evidence.has(date)) return {{Type::date}, month_first};
  if (evidence.has(fraction)) return {{Type::floating}};
  if (evidence.has(integer)) return {{.kind = Type::integer, .is_unsigned = evidence.has(past_63_bits)}};
  return {{evidence.has(boolean) ? Type::boolean : forced.value_or(Type::text)}};
}

Cell Cell::of(std::string_view spelled, const CellRules& rules) {
  spelled = trim(spelled);
  if (rules.forced != Type::text && is_null_word(spelled)) return {.evidence = {null_word}};
  const auto admits = [&](std::initializer_list<Type> types) {
    return !rules.forced || std::ranges::count(types, *rules.forced) > 0;
  };
  std::optional<Cell> cell;
  if (admits({Type::integer, Type::floating, Type::decimal})) cell = number_cell(spelled, rules);
  if (!cell && admits({Type::boolean})) cell = boolean_cell(spelled, rules);
  if (!cell && admits({Type::date, Type::timestamp})) cell = time_cell(spelled, rules);
  if (std::array<char, 16> bytes{}; rules.forced == Type::uuid && parse_uuid(spelled, bytes.data())) return {};
  return cell.value_or(Cell{.evidence = {text}});
}

std::int64_t Cell::as_integer(const Reading& reading) const {
  if (!reading.type.is_time()) return integer;
  const std::int64_t days = (reading.month_first ? time.month_first : time.day_first).value_or(0);
  if (reading.type.kind == Type::date) return days;
  const std::int64_t seconds = days * seconds_per_day + time.seconds;
  return reading.type.scale == 9 ? seconds * 1'000'000'000 + time.nanoseconds
                                 : seconds * 1'000'000 + time.nanoseconds / 1000;
}

bool parse_decimal(std::string_view text, int scale, char* bytes) {
  constexpr int most_digits = 38;
  const bool minus = take_sign(text);
  const std::size_t mark = std::min(text.find_first_of(".,"), text.size());
  std::string digits = cat(text.substr(0, mark), text.substr(std::min(mark + 1, text.size())));
  if (digits.empty() || digits.size() > mark + scale || !std::ranges::all_of(digits, is_digit)) return false;
  digits.resize(mark + scale, '0');
  if (scale > most_digits || digits.size() - std::min(digits.find_first_not_of('0'), digits.size()) > most_digits)
    return false;
  SignedWide value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  if (minus) value = -value;
  std::memcpy(bytes, &value, sizeof value);
  return true;
}

bool parse_uuid(std::string_view text, char* bytes) {
  if (text.size() != 36) return false;
  const char* at = text.data();
  for (int i = 0; i < 16; ++i, at += 2) {
    if (i >= 4 && i <= 10 && i % 2 == 0 && *at++ != '-') return false;
    unsigned byte = 0;
    if (std::from_chars(at, at + 2, byte, 16).ptr != at + 2) return false;
    bytes[i] = static_cast<char>(byte);
  }
  return true;
}

}  // namespace cleave::core
