#pragma once

#include <array>
#include <bit>
#include <numeric>

#include "base/array.h"

namespace cleave::core {

/// A stable sort by an unsigned 64-bit key. It skips the bits in which no two keys differ.
template <class T, class Key>
void radix_sort(Array<T>& items, Key key) {
  if (items.size() < 64) return static_cast<void>(std::ranges::stable_sort(items, {}, key));
  std::uint64_t least = UINT64_MAX;
  bool sorted = true;
  for (std::size_t i = 0; i < items.size(); ++i) {
    least = std::min<std::uint64_t>(least, key(items[i]));
    sorted &= key(items[i]) >= key(items[i == 0 ? 0 : i - 1]);
  }
  if (sorted) return;
  std::uint64_t varying = 0;
  for (const T& item : items) varying |= key(item) - least;
  constexpr std::uint64_t digit_mask = 1023;
  Array<T> other(items.size());
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    std::array<std::size_t, digit_mask + 1> next{};
    for (const T& item : items) ++next[(key(item) - least) >> shift & digit_mask];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const T& item : items) other[next[(key(item) - least) >> shift & digit_mask]++] = item;
    std::swap(items, other);
    varying &= ~(digit_mask << shift);
  }
}

}  // namespace cleave::core
