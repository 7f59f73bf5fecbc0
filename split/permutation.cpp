#include "split/permutation.h"

#include <bit>

namespace cleave::core {

Permutation::Permutation(std::uint64_t size, std::uint64_t key) : size_(size), key_(key) {
  if (size <= largest_shuffled) return;
  const auto bits = static_cast<int>(std::bit_width(size - 1));
  network_.low_bits = bits / 2;
  network_.high_bits = bits - bits / 2;
  for (int round = 0; round < rounds; round += 2) {
    const std::uint64_t drawn = draw(key, round / 2);
    network_.keys[round] = static_cast<std::uint32_t>(drawn);
    network_.keys[round + 1] = static_cast<std::uint32_t>(drawn >> 32);
  }
}

std::uint64_t Permutation::operator()(std::uint64_t index) const {
  if (size_ <= largest_shuffled) {
    // Element k enters at a drawn place among the first k + 1, and whatever stood there moves to k.
    std::uint64_t place = below(draw(key_, index), index + 1);
    for (std::uint64_t k = index + 1; k < size_; ++k) place = below(draw(key_, k), k + 1) == place ? k : place;
    return place;
  }
  do {
    auto low = static_cast<std::uint32_t>(index) & UINT32_MAX >> (32 - network_.low_bits);
    auto high = static_cast<std::uint32_t>(index >> network_.low_bits);
    for (int round = 0; round < rounds; round += 2) {
      high = feistel_round(high, low, network_.keys[round], network_.high_bits);
      low = feistel_round(low, high, network_.keys[round + 1], network_.low_bits);
    }
    index = std::uint64_t{high} << network_.low_bits | low;
  } while (index >= size_);
  return index;
}

}  // namespace cleave::core
