#include "frame/widen.h"

#include "base/random.h"
#include "base/text.h"
#include "frame/calendar.h"
#include "frame/chunk_format.h"
#include "frame/value_order.h"

namespace cleave::core {
namespace {

DataType common_integer(const DataType& a, const DataType& b) {
  const bool is_unsigned = a.is_unsigned && b.is_unsigned;
  const auto bits = [&](const DataType& type) { return type.bits * (type.is_unsigned && !is_unsigned ? 2 : 1); };
  return {.kind = Type::integer,
          .bits = static_cast<std::uint16_t>(std::min(64, std::max(bits(a), bits(b)))),
          .is_unsigned = is_unsigned};
}

/// Sign-extends, and multiplies by ten for each added place. False on overflow.
bool widen_decimal(std::string_view from, int places, std::span<char> to) {
  const auto is_negative = [](char top) { return static_cast<signed char>(top) < 0; };
  std::fill(std::ranges::copy(from, to.begin()).out, to.end(), is_negative(from.back()) ? -1 : 0);
  for (; places > 0; --places) {
    int carry = 0;
    for (char& byte : to) {
      carry += 10 * static_cast<unsigned char>(byte);
      byte = static_cast<char>(carry);
      carry >>= 8;
    }
    if (carry != (is_negative(from.back()) ? 9 : 0) || is_negative(to.back()) != is_negative(from.back())) return false;
  }
  return true;
}

}  // namespace

std::optional<DataType> common_type(const DataType& a, const DataType& b) {
  if (a == b) return a;
  if (a.kind > b.kind) return common_type(b, a);
  const auto are = [&](Type first, Type second) { return a.kind == first && b.kind == second; };
  if (are(Type::integer, Type::integer)) return common_integer(a, b);
  if (are(Type::integer, Type::floating)) return DataType{Type::floating};
  if (are(Type::floating, Type::floating)) return a.bits > b.bits ? a : b;
  if (are(Type::decimal, Type::decimal))
    return DataType{.kind = Type::decimal,
                    .bits = std::max({a.bits, b.bits, std::uint16_t{128}}),
                    .scale = std::max(a.scale, b.scale)};
  if (are(Type::text, Type::binary) || are(Type::date, Type::timestamp)) return b;
  if (are(Type::timestamp, Type::timestamp) && a.zone.empty() == b.zone.empty()) return a.scale >= b.scale ? a : b;
  return std::nullopt;
}

Values widen(Values values, const DataType& from, const Field& column, Array<char>& bytes) {
  const DataType& to = column.type;
  const auto require = [&](bool exact) {
    if (!exact)
      fail("column ", quote(column.name),
           " has other types in other files, and no one type holds all its values exactly");
  };
  if (from == to) return values;
  if (to.kind == Type::decimal) {
    const std::size_t width = to.bits / 8;
    bytes.resize(values.size() * width);
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values.is_null(row)) continue;
      require(widen_decimal(values.texts[row], to.scale - from.scale, {&bytes[row * width], width}));
      values.texts[row] = {&bytes[row * width], width};
    }
  } else if (to.kind == Type::timestamp) {
    const auto factor = static_cast<std::int64_t>(powers_of_ten[to.scale - from.scale]) *
                        (from.kind == Type::date ? seconds_per_day : 1);
    for (std::int64_t& value : values.integers) require(!__builtin_mul_overflow(value, factor, &value));
  } else if (from.kind == Type::integer) {
    for (const std::int64_t value : values.integers) {
      require(value >= 0 || !from.is_unsigned || to.is_unsigned);
      require(to.kind == Type::integer || static_cast<SignedWide>(static_cast<double>(value)) == value);
    }
    if (to.kind == Type::floating)
      return {.storage = Storage::floats, .floats = as_doubles(from, values), .nulls = std::move(values.nulls)};
  }
  return values;
}

}  // namespace cleave::core
