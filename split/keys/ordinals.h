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

/// A frame that holds, for each row, how many of the ascending `bounds` are at most its value, or else `if_missing`.
FrameInfo classify(Job& job, const KeyFrame& column, std::vector<std::uint64_t> bounds, std::uint32_t if_missing);

}  // namespace cleave::core
