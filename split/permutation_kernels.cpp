#include <algorithm>
#include <bit>
#include <utility>

#include "split/permutation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/permutation_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Plain loops without branches, which the compiler turns into each target's vector code.
HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

constexpr std::size_t batch = 1024;

void encipher(const Permutation::Network network, std::uint64_t* HWY_RESTRICT numbers, std::size_t count) {
  std::array<std::uint32_t, batch> low;
  std::array<std::uint32_t, batch> high;
  for (std::size_t i = 0; i < count; ++i) {
    low[i] = static_cast<std::uint32_t>(numbers[i]) & UINT32_MAX >> (32 - network.low_bits);
    high[i] = static_cast<std::uint32_t>(numbers[i] >> network.low_bits);
  }
  for (int round = 0; round < Permutation::rounds; round += 2) {
    for (std::size_t i = 0; i < count; ++i) {
      high[i] = feistel_round(high[i], low[i], network.keys[round], network.high_bits);
      low[i] = feistel_round(low[i], high[i], network.keys[round + 1], network.low_bits);
    }
  }
  for (std::size_t i = 0; i < count; ++i) numbers[i] = std::uint64_t{high[i]} << network.low_bits | low[i];
}

void permute(const Permutation::Network& network, std::uint64_t size, std::uint64_t first, std::uint64_t* places,
             std::size_t count) {
  std::array<std::uint64_t, batch> walking;
  std::array<std::uint64_t*, batch> owners;
  std::size_t waiting = 0;
  // Numbers that came out too large stay for another pass, and fresh ones fill the batch up.
  for (std::size_t next = 0; next < count || waiting > 0;) {
    const std::size_t fresh = std::min(batch - waiting, count - next);
    for (std::size_t i = 0; i < fresh; ++i) {
      walking[waiting + i] = first + next + i;
      owners[waiting + i] = places + next + i;
    }
    next += fresh;
    const std::size_t filled = std::exchange(waiting, 0) + fresh;
    encipher(network, walking.data(), filled);
    for (std::size_t i = 0; i < filled; ++i) {
      const std::uint64_t number = walking[i];
      std::uint64_t* owner = owners[i];
      *owner = walking[waiting] = number;
      owners[waiting] = owner;
      waiting += number >= size ? 1 : 0;
    }
  }
}

void count_ends(const std::uint64_t* ends, std::size_t end_count, const std::uint64_t* HWY_RESTRICT places,
                std::size_t count, std::uint32_t* HWY_RESTRICT parts) {
  std::fill_n(parts, count, 0);
  if (end_count <= 8) {
    for (std::size_t part = 0; part < end_count; ++part) {
      const std::uint64_t end = ends[part];
      for (std::size_t i = 0; i < count; ++i) parts[i] += places[i] >= end ? 1 : 0;
    }
    return;
  }
  // A binary search for all places in step, so that none waits for another's load.
  for (std::size_t left = end_count + 1; left > 1; left -= left / 2) {
    const auto half = static_cast<std::uint32_t>(left / 2);
    for (std::size_t i = 0; i < count; ++i)
      parts[i] += half & -static_cast<std::uint32_t>(places[i] >= ends[parts[i] + half - 1]);
  }
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(permute);
HWY_EXPORT(count_ends);

void Permutation::fill(std::uint64_t first, std::span<std::uint64_t> places) const {
  if (size_ > largest_shuffled)
    return HWY_DYNAMIC_DISPATCH(permute)(network_, size_, first, places.data(), places.size());
  for (std::uint64_t& place : places) place = (*this)(first++);
}

void find_parts(std::span<const std::uint64_t> ends, std::span<const std::uint64_t> places, std::uint32_t* parts) {
  constexpr std::size_t stride = 2048;
  for (std::size_t first = 0; first < places.size(); first += stride) {
    HWY_DYNAMIC_DISPATCH(count_ends)(ends.data(), ends.size(), &places[first], std::min(stride, places.size() - first),
                                     parts + first);
  }
}

}  // namespace cleave::core
#endif
