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

/// So many numbers walk at a time, which the first cache holds.
constexpr std::size_t batch = 1024;
constexpr std::size_t most_lanes = 16;

/// Numbers on their way through the network, in halves, and whose places they will be.
struct Walkers {
  using Lanes = std::array<std::uint32_t, batch + most_lanes>;
  alignas(64) Lanes low;
  alignas(64) Lanes high;
  alignas(64) Lanes owners;

  std::uint64_t number(std::size_t i, int low_bits) const { return std::uint64_t{high[i]} << low_bits | low[i]; }
};

/// feistel_round() or its reverse, on whole vectors. What overflows a half is cut off only where it is read, since
/// that costs no step of its own, and in its last round.
template <bool Undoes, bool IsLast>
HWY_INLINE void take_round(Walkers::Lanes& halves, int bits, const Walkers::Lanes& others, int other_bits,
                           std::uint32_t key, std::size_t count) {
  const Tag tag;
  const Vector unused_bits = hn::Set(tag, 32 - bits);
  const Vector mask = hn::Set(tag, UINT32_MAX >> (32 - bits));
  const Vector other_mask = hn::Set(tag, UINT32_MAX >> (32 - other_bits));
#pragma GCC unroll 2
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
    Vector hash = hn::Xor(hn::And(hn::Load(tag, &others[i]), other_mask), hn::Set(tag, key));
    hash = hn::Mul(hash, hn::Set(tag, feistel_factors[0]));
    hash = hn::Shr(hn::Mul(hn::Xor(hash, hn::ShiftRight<15>(hash)), hn::Set(tag, feistel_factors[1])), unused_bits);
    const Vector half = Undoes ? hn::Sub(hn::Load(tag, &halves[i]), hash) : hn::Add(hn::Load(tag, &halves[i]), hash);
    hn::Store(IsLast ? hn::And(half, mask) : half, tag, &halves[i]);
  }
}

template <bool Undoes, bool AreLast>
HWY_INLINE void take_two_rounds(const Permutation::Network& network, int done, Walkers& walkers, std::size_t count) {
  const auto& [low_bits, high_bits, keys] = network;
  const int round = Undoes ? Permutation::rounds - 2 - done : done;
  if (Undoes) take_round<Undoes, AreLast>(walkers.low, low_bits, walkers.high, high_bits, keys[round + 1], count);
  take_round<Undoes, AreLast>(walkers.high, high_bits, walkers.low, low_bits, keys[round], count);
  if (!Undoes) take_round<Undoes, AreLast>(walkers.low, low_bits, walkers.high, high_bits, keys[round + 1], count);
}

/// All numbers take a round before any takes the next, since each step of one number waits for the step before.
template <bool Undoes>
HWY_NOINLINE void pass_network(const Permutation::Network& network, Walkers& walkers, std::size_t count) {
  for (int done = 0; done + 2 < Permutation::rounds; done += 2)
    take_two_rounds<Undoes, false>(network, done, walkers, count);
  take_two_rounds<Undoes, true>(network, Permutation::rounds - 2, walkers, count);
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

/// Gives the places of the numbers from `first` on or, if it `Undoes`, the numbers that have the places. Those that
/// must pass the network again do so along with new ones, since a pass of few takes nearly as long.
template <bool Undoes>
void walk(const Permutation::Network& network, std::uint64_t size, std::uint64_t first,
          std::uint64_t* HWY_RESTRICT places, std::uint32_t count) {
  const int low_bits = network.low_bits;
  const std::uint32_t low_mask = UINT32_MAX >> (32 - low_bits);
  Walkers walkers;
  std::size_t old = 0;
  for (std::uint32_t begin = 0; begin < count || old > 0;) {
    // Whole vectors need no scalar code.
    const std::uint32_t fresh = std::min<std::uint32_t>((batch - old) / most_lanes * most_lanes, count - begin);
    const auto first_low = static_cast<std::uint32_t>(first + begin) & low_mask;
    const auto first_high = static_cast<std::uint32_t>((first + begin) >> low_bits);
    std::uint32_t* low = &walkers.low[old];
    std::uint32_t* high = &walkers.high[old];
    std::uint32_t* owners = &walkers.owners[old];
    std::uint64_t* own = places + begin;
    for (std::uint32_t i = 0; i < fresh; ++i) {
      const std::uint32_t half_sum = (first_low & i) + ((first_low ^ i) >> 1);  // The whole may need 33 bits.
      low[i] = Undoes ? static_cast<std::uint32_t>(own[i]) : first_low + i;
      high[i] = Undoes ? static_cast<std::uint32_t>(own[i] >> low_bits) : first_high + (half_sum >> (low_bits - 1));
      owners[i] = begin + i;
    }
    std::fill_n(low + fresh, most_lanes, 0);
    std::fill_n(high + fresh, most_lanes, 0);
    pass_network<Undoes>(network, walkers, old + fresh);
    for (std::size_t i = 0; i < old; ++i) places[walkers.owners[i]] = walkers.number(i, low_bits);
    for (std::size_t i = 0; i < fresh; ++i) own[i] = walkers.number(old + i, low_bits);
    old = keep_too_large(size - 1, low_bits, walkers, old + fresh);
    begin += fresh;
  }
}

template <bool Undoes>
void walk_all(const Permutation::Network& network, std::uint64_t size, std::uint64_t first,
              std::span<std::uint64_t> places) {
  constexpr std::size_t most_owners = std::size_t{1} << 20;
  for (std::size_t done = 0; done < places.size(); done += most_owners)
    walk<Undoes>(network, size, first + done, &places[done], std::min(most_owners, places.size() - done));
}

void permute(const Permutation::Network& network, std::uint64_t size, std::uint64_t first, std::uint64_t* places,
             std::size_t count) {
  walk_all<false>(network, size, first, {places, count});
}

void invert_places(const Permutation::Network& network, std::uint64_t size, std::uint64_t* places, std::size_t count) {
  walk_all<true>(network, size, 0, {places, count});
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
