#pragma once

// A column of numbers or times, seen as unsigned numbers with the same order. Decimals count as floats.

#include "base/json.h"
#include "split/keys/keys.h"

namespace cleave::core {

struct Ordinals {
  Ordinals(const DataType& type, const Buffer& chunk);
  bool is_missing(std::size_t row) const { return !missing.empty() && missing[row] != 0; }

  Array<std::uint64_t> values;
  /// Empty where no row is missing.
  Array<std::uint8_t> missing;
};

/// The reverse: a value, as results show it.
Json ordinal_json(const DataType& type, std::uint64_t ordinal);
double float_of_ordinal(std::uint64_t ordinal);

/// A column's distinct values, in order, and how much each weighs.
struct Tally {
  /// Each row weighs 1.
  static Tally of_rows(Job& job, const KeyFrame& column);
  /// Each row weighs what the second column holds, in fixed point. Throws if that is negative or no number.
  static Tally of_weights(Job& job, const KeyFrame& column_and_weight);

  std::size_t size() const { return ordinals.size(); }
  /// How many values come before this one.
  std::size_t rank_of(std::uint64_t ordinal) const {
    return std::ranges::lower_bound(ordinals, ordinal) - ordinals.begin();
  }

  Array<std::uint64_t> ordinals;
  /// The weight of all values before each, and then of all.
  Array<std::uint64_t> before;
  /// The weight of the rows without a value.
  std::uint64_t missing = 0;
  /// The weight that stands for 1.
  double unit = 1;
};

/// A frame that holds, for each row, how many of the ascending `bounds` are at most its value, or else `if_missing`.
FrameInfo classify(Job& job, const KeyFrame& column, std::vector<std::uint64_t> bounds, std::uint32_t if_missing);

}  // namespace cleave::core
