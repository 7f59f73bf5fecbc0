#pragma once

// The two encodings of a deletion vector. Both functions return nothing for damaged input.

#include <optional>
#include <string>

#include "base/array.h"

namespace cleave::core {

/// ZeroMQ's base 85.
std::optional<std::string> decode_z85(std::string_view text);

/// Which of `count` rows from `first` on are not in a bitmap, counted from `first`. The bitmap is Delta's magic number
/// and a portable 64-bit Roaring bitmap, which must have `cardinality` members.
std::optional<Array<std::uint32_t>> rows_not_in(std::string_view bitmap, std::uint64_t cardinality, std::uint64_t first,
                                                std::uint32_t count);

}  // namespace cleave::core
