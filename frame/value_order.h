#pragma once

// Equality and order of values. 0.0 equals -0.0, and NaN counts as null.

#include <bit>
#include <cmath>

#include "base/array.h"
#include "frame/schema.h"
#include "frame/values.h"

namespace cleave::core {

inline bool is_missing(const Values& values, std::size_t row) {
  return values.storage == Storage::floats ? std::isnan(values.floats[row]) : values.is_null(row);
}

inline constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

/// Unsigned numbers that are equal and ordered as the values are.
inline std::uint64_t ordinal_of(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}
inline std::uint64_t ordinal_of(const DataType& type, std::int64_t value) {
  return static_cast<std::uint64_t>(value) ^ (type.is_unsigned ? 0 : sign_bit);
}

inline std::uint64_t ordinal_at(const DataType& type, const Values& values, std::size_t row) {
  return values.storage == Storage::floats ? ordinal_of(values.floats[row]) : ordinal_of(type, values.integers[row]);
}

/// Whether `a` comes before `b`, for types that are stored as bytes.
bool bytes_before(const DataType& type, std::string_view a, std::string_view b);

/// The values as doubles, rounded where they must be, with NaN for null. Not for text, binary, uuid or opaque.
Array<double> as_doubles(const DataType& type, const Values& values);

/// Byte strings that are equal exactly where the rows of some columns are.
struct RowKeys {
  Array<std::string_view> keys;
  Array<char> bytes;
};
RowKeys row_keys(std::span<const Values> columns);

}  // namespace cleave::core
