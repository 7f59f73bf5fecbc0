#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cleave::core {

/// A decimal number of any length and size, or an infinity: ±0.`digits` × 10^`exponent`.
struct ExactNumber {
  /// Reads 12, -1.50, .5, 1e-3 and inf.
  static std::optional<ExactNumber> parse(std::string_view text);

  /// -1, 0 or 1.
  int sign() const { return digits.empty() ? 0 : is_negative ? -1 : 1; }
  bool is_infinite() const { return exponent == INT64_MAX; }
  /// It has more than `scale` digits after the point.
  bool is_finer_than(int scale) const { return std::ssize(digits) - scale > exponent && !digits.empty(); }
  /// The number times 10^scale, rounded towards zero, as a little-endian signed integer of `width` bytes, if that fits.
  std::optional<std::string> scaled(int scale, std::size_t width) const;
  /// The nearest float of 32 or 64 bits. Past their range, that is an infinity or zero.
  double nearest_float(bool is_narrow) const;

  std::strong_ordering operator<=>(const ExactNumber& other) const;

  bool is_negative = false;
  /// Without zeros at either end, so zero has none.
  std::string digits{};
  std::int64_t exponent = 0;
};

}  // namespace cleave::core
