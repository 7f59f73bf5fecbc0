#pragma once

// The inner loops of text matching, compiled for each vector target. Text and output lie in padded memory.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace cleave::core {

/// How many bytes are ASCII before the first that is not.
std::size_t ascii_prefix(std::string_view text);

/// Writes ASCII text in lower case, with one space for each run of characters that are no letter or digit. Without
/// `after_word`, a run at the start is dropped. Returns the end of the output.
char* normalize_ascii(std::string_view text, bool after_word, char* out);

/// Writes the offset after each space, and returns how many there are.
std::size_t find_word_starts(std::string_view text, std::uint32_t* starts);

inline constexpr std::size_t short_shingle_bytes = 8;

/// The rounds of hash_short_shingle().
inline constexpr std::uint32_t shingle_round_keys[] = {0x243F6A88, 0x85A308D3, 0x13198A2E};
inline constexpr std::uint32_t shingle_multipliers[] = {0x9E3779B1, 0x85EBCA6B};

/// A Feistel network over a shingle's bytes, so two short shingles never have the same hash.
constexpr std::uint64_t hash_short_shingle(std::uint64_t bytes) {
  auto low = static_cast<std::uint32_t>(bytes);
  auto high = static_cast<std::uint32_t>(bytes >> 32);
  for (const std::uint32_t key : shingle_round_keys) {
    std::uint32_t hash = (low ^ key) * shingle_multipliers[0];
    hash = (hash ^ hash >> 15) * shingle_multipliers[1];
    hash ^= high ^ hash >> 13;
    high = low;
    low = hash;
  }
  return std::uint64_t{high} << 32 | low;
}

/// Writes hash_short_shingle() of the `length` bytes at each of the first `count` offsets.
void hash_short_shingles(const char* text, std::size_t length, std::size_t count, std::uint64_t* hashes);

/// For each multiplier, writes its least product, modulo 2^32, with the low half of any of the hashes.
void least_products(std::span<const std::uint64_t> hashes, std::span<const std::uint32_t> multipliers,
                    std::uint32_t* least);

/// The bits in which two bitmaps differ, once the longer is folded to the size of the shorter by exclusive or. Both
/// sizes are powers of two.
std::uint32_t folded_distance(std::span<const std::uint64_t> shorter, std::span<const std::uint64_t> longer);

}  // namespace cleave::core
