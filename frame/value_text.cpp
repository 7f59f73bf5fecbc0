#include "frame/value_text.h"

#include <charconv>
#include <cmath>

#include "frame/calendar.h"
#include "frame/chunk_format.h"

namespace cleave::core {
namespace {

constexpr std::size_t longest_number = 48;

char* write_digits(char* at, std::uint64_t number, int digits) {
  for (int i = digits; i-- > 0; number /= 10) at[i] = static_cast<char>('0' + number % 10);
  return at + digits;
}

char* write_date(char* at, std::int64_t days) {
  // The calendar repeats every 400 years, and std::chrono::year holds only 16 bits.
  constexpr std::int64_t days_per_era = 146097;
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(floor_remainder(days, days_per_era)))};
  const std::int64_t year = static_cast<int>(date.year()) + floor_divide(days, days_per_era) * 400;
  if (year < 0) *at++ = '-';
  at = std::abs(year) <= 9999 ? write_digits(at, std::abs(year), 4) : std::to_chars(at, at + 20, std::abs(year)).ptr;
  *at++ = '-';
  at = write_digits(at, static_cast<unsigned>(date.month()), 2);
  *at++ = '-';
  return write_digits(at, static_cast<unsigned>(date.day()), 2);
}

char* write_timestamp(char* at, const DataType& type, std::int64_t value) {
  const auto unit = static_cast<std::int64_t>(powers_of_ten[type.scale]);
  const std::int64_t seconds = floor_divide(value, unit);
  const std::int64_t clock = floor_remainder(seconds, seconds_per_day);
  at = write_date(at, floor_divide(seconds, seconds_per_day));
  *at++ = ' ';
  at = write_digits(at, clock / 3600, 2);
  *at++ = ':';
  at = write_digits(at, clock / 60 % 60, 2);
  *at++ = ':';
  at = write_digits(at, clock % 60, 2);
  if (const std::int64_t fraction = floor_remainder(value, unit); fraction != 0) {
    *at++ = '.';
    at = write_digits(at, fraction, type.scale);
    while (at[-1] == '0') --at;
  }
  if (!type.zone.empty()) *at++ = 'Z';
  return at;
}

char* write_integer(char* at, const DataType& type, std::int64_t value) {
  switch (type.kind) {
    case Type::boolean: return std::ranges::copy(std::string_view(value != 0 ? "true" : "false"), at).out;
    case Type::date: return write_date(at, value);
    case Type::timestamp: return write_timestamp(at, type, value);
    default:
      return type.is_unsigned ? std::to_chars(at, at + longest_number, static_cast<std::uint64_t>(value)).ptr
                              : std::to_chars(at, at + longest_number, value).ptr;
  }
}

char* write_float(char* at, const DataType& type, double value) {
  // Larger numbers take an exponent, or they would read back as integers past 2^53.
  const bool plain = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e15);
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  return type.bits < 64 ? std::to_chars(at, at + longest_number, static_cast<float>(value), format).ptr
                        : std::to_chars(at, at + longest_number, value, format).ptr;
}

void append_decimal(std::string_view bytes, int scale, Array<char>& out) {
  std::vector<std::uint32_t> limbs(bytes.size() / 4);
  std::memcpy(limbs.data(), bytes.data(), bytes.size());
  if (limbs.back() >> 31 != 0) {
    out.push_back('-');
    bool carry = true;
    for (std::uint32_t& limb : limbs) {
      limb = ~limb + (carry ? 1 : 0);
      carry = carry && limb == 0;
    }
  }
  std::string digits(std::max(-scale, 0), '0');
  while (std::ssize(digits) <= scale || std::ranges::any_of(limbs, [](std::uint32_t limb) { return limb != 0; })) {
    std::uint64_t rest = 0;
    for (std::size_t i = limbs.size(); i-- > 0; rest %= 10) {
      rest = rest << 32 | limbs[i];
      limbs[i] = static_cast<std::uint32_t>(rest / 10);
    }
    digits += static_cast<char>('0' + rest);
  }
  if (scale > 0) digits.insert(scale, 1, '.');
  std::ranges::reverse(digits);
  out.append(digits);
}

void append_hex(std::string_view bytes, bool as_uuid, Array<char>& out) {
  constexpr std::string_view hex = "0123456789abcdef";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (as_uuid && i >= 4 && i <= 10 && i % 2 == 0) out.push_back('-');
    out.push_back(hex[bytes[i] >> 4 & 15]);
    out.push_back(hex[bytes[i] & 15]);
  }
}

}  // namespace

void append_text(const DataType& type, const Values& values, std::size_t row, Array<char>& out) {
  if (values.storage != Storage::bytes) {
    char* at = out.extend(longest_number);
    at = values.storage == Storage::floats ? write_float(at, type, values.floats[row])
                                           : write_integer(at, type, values.integers[row]);
    out.resize(at - out.data());
  } else if (type.kind == Type::text || type.kind == Type::binary) {
    out.append(values.texts[row]);
  } else if (type.kind == Type::decimal) {
    append_decimal(values.texts[row], type.scale, out);
  } else {
    append_hex(values.texts[row], type.kind == Type::uuid, out);
  }
}

std::string text_of(const DataType& type, const Values& values, std::size_t row) {
  Array<char> text;
  append_text(type, values, row, text);
  return {text.begin(), text.end()};
}

std::string text_of(const DataType& type, std::int64_t value) {
  CLEAVE_ASSERT(type.storage() == Storage::integers);
  return text_of(type, Values{.integers = Array<std::int64_t>(1, value)}, 0);
}

}  // namespace cleave::core
