#pragma once

// Seeded numbers in integer arithmetic. Splits are defined by these functions, so they can never change.

#include <cstdint>

namespace cleave::core {

using Wide = __uint128_t;
using SignedWide = __int128_t;

/// SplitMix64's output function: a bijection in which every bit affects every other.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

/// The number at `index` of the sequence that `key` names.
constexpr std::uint64_t draw(std::uint64_t key, std::uint64_t index) {
  return mix(key + (index + 1) * 0x9E3779B97F4A7C15);
}

/// Scales a drawn number to [0, bound).
constexpr std::uint64_t below(std::uint64_t drawn, std::uint64_t bound) {
  return static_cast<std::uint64_t>(Wide{drawn} * bound >> 64);
}

class Random {
 public:
  explicit Random(std::uint64_t key) : key_(key) {}

  std::uint64_t next() { return draw(key_, index_++); }
  std::uint64_t next_below(std::uint64_t bound) { return below(next(), bound); }

 private:
  std::uint64_t key_;
  std::uint64_t index_ = 0;
};

}  // namespace cleave::core
