#pragma once

// Parquet's hybrid of runs and packed bits, in which it stores levels and the codes of dictionaries.

#include <cstdint>
#include <span>
#include <string_view>

#include "base/array.h"

namespace cleave::core {

/// Codes have 1 to 16 bits, and levels 1 to 8.
void append_hybrid(std::span<const std::uint32_t> codes, int bits, Array<char>& out);
void append_hybrid(std::span<const std::uint8_t> levels, int bits, Array<char>& out);
/// Only packed bits, in groups of eight.
void append_bits(std::span<const std::uint8_t> bits, Array<char>& out);

std::size_t count_level(std::span<const std::uint8_t> levels, std::uint8_t wanted);

/// Fills `out`, which like `bytes` lies in padded memory. False if the bytes are too few, or a number is over
/// `largest`.
bool read_hybrid(std::string_view bytes, int bits, std::uint32_t largest, std::span<std::uint32_t> out);
bool read_hybrid(std::string_view bytes, int bits, std::uint32_t largest, std::span<std::uint8_t> out);

}  // namespace cleave::core
