#include <algorithm>
#include <bit>
#include <utility>

#include "split/permutation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/permutation_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Many are plain loops without branches, which the compiler turns into each target's vector code.
HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<std::uint32_t, 16>;
using Vector = hn::Vec<Tag>;

constexpr std::size_t batch = 2048;
constexpr std::size_t most_lanes = 16;

/// Numbers on their way through the network, in halves, and whose places they will be.
struct Walkers {
  using Lanes = std::array<std::uint32_t, batch + most_lanes>;
  alignas(64) Lanes low;
  alignas(64) Lanes high;
  alignas(64) Lanes owners;

  std::uint64_t number(std::size_t i, int low_bits) const { return std::uint64_t{high[i]} << low_bits | low[i]; }
};

/// feistel_round(), on whole vectors, so that the few numbers of a late pass need no scalar code.
HWY_INLINE void add_round(Walkers::Lanes& halves, const Walkers::Lanes& others, std::uint32_t key, int bits,
                          std::size_t count) {
  const Tag tag;
  const Vector unused_bits = hn::Set(tag, 32 - bits);
  const Vector mask = hn::Set(tag, UINT32_MAX >> (32 - bits));
#pragma GCC unroll 2
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
    Vector hash = hn::Mul(hn::Xor(hn::Load(tag, &others[i]), hn::Set(tag, key)), hn::Set(tag, feistel_factors[0]));
    hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<15>(hash)), hn::Set(tag, feistel_factors[1]));
    hn::Store(hn::And(hn::Add(hn::Load(tag, &halves[i]), hn::Shr(hash, unused_bits)), mask), tag, &halves[i]);
  }
}

/// All numbers take a round before any takes the next, since each step of one number waits for the step before.
HWY_NOINLINE void encipher(const Permutation::Network& network, Walkers& walkers, std::size_t count) {
  for (int round = 0; round < Permutation::rounds; round += 2) {
    add_round(walkers.high, walkers.low, network.keys[round], network.high_bits, count);
    add_round(walkers.low, walkers.high, network.keys[round + 1], network.low_bits, count);
  }
}

void decipher(const Permutation::Network network, Walkers& walkers, std::size_t count) {
  const auto undo = [](std::uint32_t half, std::uint32_t other, std::uint32_t key, int bits) {
    return (half - feistel_round(0, other, key, bits)) & UINT32_MAX >> (32 - bits);
  };
  for (int round = Permutation::rounds - 2; round >= 0; round -= 2) {
    for (std::size_t i = 0; i < count; ++i) {
      walkers.low[i] = undo(walkers.low[i], walkers.high[i], network.keys[round + 1], network.low_bits);
      walkers.high[i] = undo(walkers.high[i], walkers.low[i], network.keys[round], network.high_bits);
    }
  }
}

/// Moves the numbers above `last` to the front, and returns their count.
std::size_t keep_too_large(std::uint64_t last, int low_bits, Walkers& walkers, std::size_t count) {
  const Tag tag;
  const auto last_low = hn::Set(tag, static_cast<std::uint32_t>(last) & UINT32_MAX >> (32 - low_bits));
  const auto last_high = hn::Set(tag, static_cast<std::uint32_t>(last >> low_bits));
  // The lanes past the count get the number 0, which is never too large.
  hn::StoreU(hn::Zero(tag), tag, &walkers.low[count]);
  hn::StoreU(hn::Zero(tag), tag, &walkers.high[count]);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
    const auto low = hn::Load(tag, &walkers.low[i]);
    const auto high = hn::Load(tag, &walkers.high[i]);
    const auto stays = hn::Or(hn::Gt(high, last_high), hn::And(hn::Eq(high, last_high), hn::Gt(low, last_low)));
    hn::StoreU(hn::Compress(hn::Load(tag, &walkers.owners[i]), stays), tag, &walkers.owners[kept]);
    hn::StoreU(hn::Compress(low, stays), tag, &walkers.low[kept]);
    hn::StoreU(hn::Compress(high, stays), tag, &walkers.high[kept]);
    kept += hn::CountTrue(tag, stays);
  }
  return kept;
}

void permute(const Permutation::Network& network, std::uint64_t size, std::uint64_t first,
             std::uint64_t* HWY_RESTRICT places, std::size_t count) {
  const int low_bits = network.low_bits;
  const std::uint32_t low_mask = UINT32_MAX >> (32 - low_bits);
  Walkers walkers;
  for (std::size_t begin = 0; begin < count; begin += batch) {
    std::size_t walking = std::min(batch, count - begin);
    const auto first_low = static_cast<std::uint32_t>(first + begin) & low_mask;
    const auto first_high = static_cast<std::uint32_t>((first + begin) >> low_bits);
    for (std::uint32_t i = 0, end = walking + most_lanes; i < end; ++i) {
      walkers.low[i] = (first_low + i) & low_mask;
      const std::uint32_t half_sum = (first_low & i) + ((first_low ^ i) >> 1);  // The whole may need 33 bits.
      walkers.high[i] = first_high + (half_sum >> (low_bits - 1));
      walkers.owners[i] = i;
    }
    encipher(network, walkers, walking);
    for (std::size_t i = 0; i < walking; ++i) places[begin + i] = walkers.number(i, low_bits);
    while ((walking = keep_too_large(size - 1, low_bits, walkers, walking)) > 0) {
      encipher(network, walkers, walking);
      for (std::size_t i = 0; i < walking; ++i) places[begin + walkers.owners[i]] = walkers.number(i, low_bits);
    }
  }
}

void invert_places(const Permutation::Network& network, std::uint64_t size, std::uint64_t* places, std::size_t count) {
  const int low_bits = network.low_bits;
  Walkers walkers{};
  for (std::size_t begin = 0; begin < count; begin += batch) {
    std::size_t walking = std::min(batch, count - begin);
    for (std::size_t i = 0; i < walking; ++i) {
      walkers.low[i] = static_cast<std::uint32_t>(places[begin + i]) & UINT32_MAX >> (32 - low_bits);
      walkers.high[i] = static_cast<std::uint32_t>(places[begin + i] >> low_bits);
      walkers.owners[i] = static_cast<std::uint32_t>(i);
    }
    for (; walking > 0; walking = keep_too_large(size - 1, low_bits, walkers, walking)) {
      decipher(network, walkers, walking);
      for (std::size_t i = 0; i < walking; ++i) places[begin + walkers.owners[i]] = walkers.number(i, low_bits);
    }
  }
}

void count_ends(const std::uint64_t* ends, std::size_t end_count, const std::uint64_t* HWY_RESTRICT places,
                std::size_t count, std::uint32_t* HWY_RESTRICT parts) {
  if (end_count == 1) {
    for (std::size_t i = 0; i < count; ++i) parts[i] = places[i] >= ends[0] ? 1 : 0;
    return;
  }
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
HWY_EXPORT(invert_places);
HWY_EXPORT(count_ends);

void Permutation::fill(std::uint64_t first, std::span<std::uint64_t> places) const {
  if (size_ > largest_shuffled)
    return HWY_DYNAMIC_DISPATCH(permute)(network_, size_, first, places.data(), places.size());
  for (std::uint64_t& place : places) place = (*this)(first++);
}

void Permutation::invert(std::span<std::uint64_t> places) const {
  if (size_ > largest_shuffled)
    return HWY_DYNAMIC_DISPATCH(invert_places)(network_, size_, places.data(), places.size());
  std::array<std::uint64_t, largest_shuffled> indices{};
  for (std::uint64_t index = 0; index < size_; ++index) indices[(*this)(index)] = index;
  for (std::uint64_t& place : places) place = indices[place];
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
