#pragma once

// Shortcuts for the commonest spellings. Each gives what Cell::of() would, or declines. Cells lie in padded memory.

#include <bit>

#include "base/array.h"
#include "frame/calendar.h"
#include "frame/chunk_format.h"

namespace cleave::core {
namespace quick {

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

/// Eight characters less '0' each, so that digits become their values.
inline std::uint64_t digit_values(const char* at) { return load_unaligned<std::uint64_t>(at) ^ (each_byte * '0'); }

/// Sets the top bit of the first byte that is no digit, and of none before it.
inline std::uint64_t non_digits(std::uint64_t values) {
  return ((values + each_byte * 0x76) | values) & each_byte * 0x80;
}

/// Moves the first 1 to 8 digits to the end, behind zeros.
inline std::uint64_t keep_first(std::uint64_t values, std::size_t count) { return values << (64 - 8 * count); }

inline std::uint64_t number_of(std::uint64_t digits) {
  digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
  return digits * (std::uint64_t{10000} << 32 | 1) >> 32;
}

inline bool has_leading_zero(const char* digits, std::size_t count) { return (digits[0] == '0') & (count > 1); }

}  // namespace quick

/// Up to 15 digits, which a double also holds. `signs` gains 1 for a minus.
[[gnu::always_inline]] inline bool quick_integer(std::string_view cell, std::int64_t& value, std::uint64_t& signs) {
  using namespace quick;
  const std::uint64_t minus = cell.front() == '-' ? 1 : 0;
  const char* digits = cell.data() + minus;
  const std::size_t count = cell.size() - minus;
  std::uint64_t magnitude = 0;
  if (count - 1 < 8) [[likely]] {
    const std::uint64_t all = keep_first(digit_values(digits), count);
    if (non_digits(all) != 0) return false;
    magnitude = number_of(all);
  } else if (count - 1 < 15) {
    const std::uint64_t high = keep_first(digit_values(digits), count - 8);
    const std::uint64_t low = digit_values(digits + count - 8);
    if ((non_digits(high) | non_digits(low)) != 0) return false;
    magnitude = number_of(high) * 100'000'000 + number_of(low);
  } else {
    return false;
  }
  if (has_leading_zero(digits, count)) return false;
  value = static_cast<std::int64_t>((magnitude ^ -minus) + minus);
  signs |= minus;
  return true;
}

/// Up to 7 digits, the mark, and up to 8 more. Both operands of the division are exact, so it rounds correctly.
[[gnu::always_inline]] inline bool quick_float(std::string_view cell, char mark, double& value) {
  using namespace quick;
  static constexpr std::array<double, 9> scales{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
  const std::uint64_t minus = cell.front() == '-' ? 1 : 0;
  const char* digits = cell.data() + minus;
  const std::size_t count = cell.size() - minus;
  const std::uint64_t front = digit_values(digits);
  const std::size_t whole = std::min<std::size_t>(std::countr_zero(non_digits(front)) / 8, count);
  if (whole - 1 >= 7 || has_leading_zero(digits, whole)) return false;
  std::uint64_t mantissa = number_of(keep_first(front, whole));
  std::size_t places = 0;
  if (whole < count) {
    places = count - whole - 1;
    if (digits[whole] != mark || places - 1 >= 8) return false;
    const std::uint64_t back = keep_first(digit_values(digits + whole + 1), places);
    if (non_digits(back) != 0) return false;
    mantissa = mantissa * powers_of_ten[places] + number_of(back);
  }
  const double magnitude = static_cast<double>(static_cast<std::int64_t>(mantissa)) / scales[places];
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) | minus << 63);
  return true;
}

/// Reads 2024-03-01 from the first ten characters, for the years 1900 to 2099.
[[gnu::always_inline]] inline bool quick_date(const char* at, std::int64_t& days) {
  using namespace quick;
  constexpr std::uint64_t first_year = 1900;
  constexpr std::size_t months = 2400;
  static constexpr std::array<std::int32_t, months + 1> month_starts = [] {
    std::array<std::int32_t, months + 1> starts{};
    for (std::size_t i = 0; i < starts.size(); ++i) {
      starts[i] = static_cast<std::int32_t>(
          *days_of(static_cast<std::int64_t>(first_year + i / 12), static_cast<std::int64_t>(i % 12 + 1), 1));
    }
    return starts;
  }();
  const std::uint64_t front = digit_values(at);
  const std::uint64_t digits =
      (front & 0xFFFFFFFF) | (front >> 8 & 0xFFFF00000000) | (digit_values(at + 2) & 0xFFFF000000000000);
  if ((non_digits(digits) != 0) | (at[4] != '-') | (at[7] != '-')) return false;
  const std::uint64_t pairs = digits * (10 << 8 | 1) >> 8;
  const std::uint64_t year = (pairs & 0xFF) * 100 + (pairs >> 16 & 0xFF) - first_year;
  const std::uint64_t month = (pairs >> 32 & 0xFF) - 1;
  const std::uint64_t day = (pairs >> 48 & 0xFF) - 1;
  if ((year >= months / 12) | (month >= 12) | (day >= 31)) return false;
  days = month_starts[year * 12 + month] + static_cast<std::int64_t>(day);
  return days < month_starts[year * 12 + month + 1];
}

/// Reads 2024-03-01 12:30:00, with a space or a T, up to 6 digits of a fraction, and a Z exactly if `zoned`.
[[gnu::always_inline]] inline bool quick_timestamp(std::string_view cell, bool zoned, std::int64_t& microseconds) {
  using namespace quick;
  constexpr std::size_t whole_length = 19;
  const std::size_t length = cell.size() - (zoned ? 1 : 0);
  const char* at = cell.data();
  std::int64_t days = 0;
  if (cell.size() < whole_length || (zoned && cell.back() != 'Z') || !quick_date(at, days)) return false;
  constexpr std::uint64_t colons = 0x0000FF0000FF0000;
  const std::uint64_t clock = digit_values(at + 11) ^ (each_byte * (':' ^ '0') & colons);
  if (((non_digits(clock) | (clock & colons)) != 0) | ((at[10] != ' ') & (at[10] != 'T'))) return false;
  const std::uint64_t pairs = clock * 10 + (clock >> 8);
  const std::uint64_t hour = pairs & 0xFF;
  const std::uint64_t minute = pairs >> 24 & 0xFF;
  const std::uint64_t second = pairs >> 48 & 0xFF;
  if ((hour > 23) | (minute > 59) | (second > 59)) return false;
  microseconds = (days * seconds_per_day + static_cast<std::int64_t>(hour * 3600 + minute * 60 + second)) * 1'000'000;
  if (length == whole_length) return true;
  const std::size_t places = length - whole_length - 1;
  if (at[whole_length] != '.' || places - 1 >= 6) return false;
  const std::uint64_t fraction = keep_first(digit_values(at + whole_length + 1), places);
  microseconds += static_cast<std::int64_t>(number_of(fraction) * powers_of_ten[6 - places]);
  return non_digits(fraction) == 0;
}

inline constexpr std::size_t most_short_numbers = 256;

/// What the vector code needs of some cells: the first 8 characters after each one's sign, and twice their count plus 1
/// for a minus.
struct ShortCells {
  explicit ShortCells(std::size_t cells) : count(cells) {
    // The last vector is filled up with zeros, which are never declined.
    std::fill_n(&letters[count], 8, '0');
    std::fill_n(&shapes[count], 8, 2);
  }
  explicit ShortCells(std::span<const std::string_view> cells);

  void set(std::size_t index, const char* text, std::size_t size) {
    const std::uint64_t minus = *text == '-' ? 1 : 0;
    letters[index] = load_unaligned<std::uint64_t>(text + minus);
    shapes[index] = 2 * size - minus;
  }
  bool is_empty(std::size_t index) const { return shapes[index] == 0; }

  std::size_t count;
  std::array<std::uint64_t, most_short_numbers + 8> letters;
  std::array<std::uint64_t, most_short_numbers + 8> shapes;
};

// Many cells at a time. Those that these three decline are marked with 1 in `declined`, and counted in the result. They
// take at most `most_short_numbers` cells, and write up to the next multiple of 8.

/// Up to 8 digits. `signs` gains 1 for a minus.
std::size_t parse_short_integers(const ShortCells& cells, std::int64_t* values, std::uint8_t* declined,
                                 std::uint64_t& signs);
/// Up to 8 characters after the sign.
std::size_t parse_short_floats(const ShortCells& cells, char mark, double* values, std::uint8_t* declined);
/// What quick_timestamp() reads, but without a fraction, and from 1901 on.
std::size_t parse_whole_seconds(std::span<const std::string_view> cells, bool zoned, std::int64_t* microseconds,
                                std::uint8_t* declined);

}  // namespace cleave::core
