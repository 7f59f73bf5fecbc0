#pragma once

// The inner loops of bundles.h.

#include "frame/kernels.h"

namespace cleave::core {

/// No field crosses from one half of a word into the other, so that a vector holds twice as many.
inline constexpr int half_bits = 32;

/// Codes of 8 bits or more, on their way to a bit field.
struct FieldSource {
  const char* codes = nullptr;
  Recoding recoding{};
  int lowest_bit = 0;
  /// If there is one, it has the new code of each old one.
  const std::uint32_t* table = nullptr;
  /// The same in padded memory, if the new codes are bytes.
  std::span<const std::uint8_t> byte_table{};
};
void fill_bundle(std::span<const FieldSource> sources, std::span<std::uint64_t> words);

/// Codes of 8, 16 or 32 bits, to be taken from a bit field.
struct FieldTarget {
  char* codes = nullptr;
  int width = 8;
  int lowest_bit = 0;
  int bits = 0;
};
void empty_bundle(const std::uint64_t* words, std::span<const std::uint32_t> rows,
                  std::span<const FieldTarget> targets);

}  // namespace cleave::core
