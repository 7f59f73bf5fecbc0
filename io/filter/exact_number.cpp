#include "io/filter/exact_number.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <tuple>

#include "base/ascii.h"
#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t largest_exponent = 1'000'000'000;

/// Returns false if the result does not fit the little-endian bytes.
bool multiply_add(std::string& bytes, unsigned factor, unsigned carry) {
  for (char& byte : bytes) {
    carry += static_cast<unsigned char>(byte) * factor;
    byte = static_cast<char>(carry);
    carry >>= 8;
  }
  return carry == 0;
}

/// Leaves `value` as it is where the text is out of range.
template <class Float>
double read_float(const std::string& text, Float value) {
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

std::optional<ExactNumber> ExactNumber::parse(std::string_view text) {
  const bool minus = take_sign(text);
  if (text.size() <= 8 && (lower(text) == "inf" || lower(text) == "infinity"))
    return ExactNumber{minus, "1", INT64_MAX};
  std::int64_t shift = 0;
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view power = text.substr(mark + 1);
    const bool is_down = take_sign(power);
    const auto size = parse_count(power);
    if (!size || *size > largest_exponent) return std::nullopt;
    shift = static_cast<std::int64_t>(*size) * (is_down ? -1 : 1);
    text = text.substr(0, mark);
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string all = cat(text.substr(0, point), text.substr(std::min(point + 1, text.size())));
  if (all.empty() || all.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  const std::size_t first = all.find_first_not_of('0');
  if (first == std::string::npos) return ExactNumber{};
  return ExactNumber{minus, all.substr(first, all.find_last_not_of('0') + 1 - first),
                     shift + static_cast<std::int64_t>(point) - static_cast<std::int64_t>(first)};
}

std::optional<std::string> ExactNumber::scaled(int scale, std::size_t width) const {
  if (is_infinite()) return std::nullopt;
  std::string bytes(width, 0);
  for (std::int64_t at = 0; at < exponent + scale && !digits.empty(); ++at) {
    const unsigned digit = at < std::ssize(digits) ? digits[at] - '0' : 0;
    if (!multiply_add(bytes, 10, digit) || (bytes.back() & 0x80) != 0) return std::nullopt;
  }
  if (!is_negative) return bytes;
  for (char& byte : bytes) byte = static_cast<char>(~byte);
  multiply_add(bytes, 1, 1);
  return bytes;
}

double ExactNumber::nearest_float(bool is_narrow) const {
  const std::string text = cat("0.", digits, "0e", std::min<std::int64_t>(exponent, INT32_MAX));
  const float limit = exponent > 0 ? std::numeric_limits<float>::infinity() : 0;
  return (is_narrow ? read_float<float>(text, limit) : read_float<double>(text, limit)) * (is_negative ? -1 : 1);
}

std::strong_ordering ExactNumber::operator<=>(const ExactNumber& other) const {
  if (sign() != other.sign()) return sign() <=> other.sign();
  const std::strong_ordering by_size = std::tie(exponent, digits) <=> std::tie(other.exponent, other.digits);
  return is_negative ? 0 <=> by_size : by_size;
}

}  // namespace cleave::core
