#pragma once

// Comparing values across types without a rounding error.

#include <optional>
#include <string>

#include "frame/values.h"
#include "io/filter/condition.h"

namespace cleave::core {

/// Where a literal falls among the values of a type: on one of them, or between one and its neighbour.
struct Bound {
  /// Throws, without a place, unless the literal can be compared with such values. It is no NULL.
  static Bound of(const Field& column, const Operand& literal, const std::string& date_format);

  /// The value, for a type that is stored as numbers (see ordinal_of) or as bytes.
  std::uint64_t ordinal = 0;
  std::string bytes{};
  /// -1 or 1 if the literal is a little below or above the value.
  int tilt = 0;
};

/// Each gives table[0], table[1] or table[2] where the left side is less, equal or greater, and unknown for a null.
Array<Truth> compare(const DataType& type, const Values& left, const Bound& right, const TruthTable& table);
Array<Truth> compare(const DataType& left_type, const Values& left, const DataType& right_type, const Values& right,
                     const TruthTable& table);
/// Throws, without a place, if the literals are of different kinds.
Truth compare(const Operand& left, const Operand& right, const std::string& date_format, const TruthTable& table);

bool are_comparable(const DataType& left, const DataType& right);

}  // namespace cleave::core
