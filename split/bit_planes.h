#pragma once

// Small numbers as bit planes: plane p has bit p of each number, 64 to a word. All arrays lie in padded memory.

#include <cstdint>
#include <span>

namespace cleave::core {

/// The bits after the last number's are undefined.
void extract_plane(std::span<const std::uint32_t> numbers, int plane, std::uint64_t* bits);
/// Deals the bits out, in their order, to the marked places of `out`, which must be clear there.
void deposit_bits(const std::uint64_t* bits, std::span<const std::uint64_t> marks, std::uint64_t* out);
/// The planes lie end to end, and each has whole words.
void join_planes(const std::uint64_t* planes, int count, std::span<std::uint32_t> numbers);

}  // namespace cleave::core
