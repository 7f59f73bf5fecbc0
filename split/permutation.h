#pragma once

#include <array>
#include <span>

#include "base/random.h"

namespace cleave::core {

/// What a seed is used for. Each use draws from a sequence of its own. The numbers can never change.
enum class Purpose : std::uint8_t {
  rows = 1,
  shuffle = 2,
  strata = 3,
  rounding = 4,
  dealing = 5,
  groups = 6,
  labels = 7,
  balance = 9
};

constexpr std::uint64_t key_for(std::uint64_t seed, Purpose purpose) {
  return draw(mix(seed), static_cast<std::uint64_t>(purpose));
}

/// A keyed bijection of [0, size) that needs no table, so any node can place any row alone.
///
/// It is a Feistel network over the next power of two, applied again until the result is in range. Such networks are
/// visibly biased on tiny domains; there it follows one element through a Fisher-Yates shuffle instead.
class Permutation {
 public:
  static constexpr std::uint64_t largest_shuffled = 32;
  static constexpr int rounds = 8;

  Permutation(std::uint64_t size, std::uint64_t key);

  /// The plain version, which defines the result.
  std::uint64_t operator()(std::uint64_t index) const;
  /// The places of `first`, `first + 1` and so on, in vector code.
  void fill(std::uint64_t first, std::span<std::uint64_t> places) const;
  /// Replaces each place by the index that has it.
  void invert(std::span<std::uint64_t> places) const;

  struct Network {
    int low_bits = 0;
    int high_bits = 0;
    std::array<std::uint32_t, rounds> keys{};
  };

 private:
  std::uint64_t size_;
  std::uint64_t key_;
  Network network_;
};

inline constexpr std::array<std::uint32_t, 2> feistel_factors{0x9E3779B1, 0x85EBCA6B};

/// One round: adds a function of the other half to this one, which has `bits` bits.
constexpr std::uint32_t feistel_round(std::uint32_t half, std::uint32_t other, std::uint32_t key, int bits) {
  std::uint32_t hash = (other ^ key) * feistel_factors[0];
  hash = (hash ^ hash >> 15) * feistel_factors[1];
  return (half + (hash >> (32 - bits))) & UINT32_MAX >> (32 - bits);
}

/// For each place, how many of the ascending `ends` are at most that place.
void find_parts(std::span<const std::uint64_t> ends, std::span<const std::uint64_t> places, std::uint32_t* parts);

}  // namespace cleave::core
