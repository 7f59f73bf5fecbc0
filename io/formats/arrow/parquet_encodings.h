#pragma once

// The bytes of Parquet's pages, for flat columns.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "frame/values.h"

namespace cleave::core {

/// With the numbers of parquet.thrift.
enum class Physical : std::uint8_t { boolean = 0, int32 = 1, int64 = 2, float32 = 4, float64 = 5, bytes = 6 };

/// PLAIN, for values [begin, end), of which none is null.
void append_plain(Physical type, const Values& values, std::size_t begin, std::size_t end, Array<char>& out);
/// The hybrid of runs and packed bits, for numbers of 1 to 16 bits.
void append_hybrid(std::span<const std::uint32_t> numbers, int bits, Array<char>& out);
/// The least and the greatest value as statistics spell them, if there are any. None is null.
std::optional<std::pair<std::string, std::string>> bounds_of(Physical type, bool is_unsigned, const Values& values);

}  // namespace cleave::core
