#pragma once

// How many new rows each part gets, given the rows that it keeps. All arithmetic is in integers.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace cleave::core {

/// The new rows of each part that give the least sum of squared misses of the `targets`, which add up to all rows.
std::vector<std::uint64_t> fill_parts(std::span<const std::uint64_t> kept, std::span<const std::uint64_t> targets);

struct GrowingStratum {
  /// Its rows in each part.
  std::vector<std::uint64_t> kept{};
  std::uint64_t added = 0;
};

/// For each stratum, its new rows in each part, such that part p gets `room[p]` in all. Every stratum ends at the floor
/// or the ceiling of its fair share of `targets` if that is possible, and the squared misses are least. `key` decides
/// ties.
std::vector<std::vector<std::uint64_t>> fill_strata(std::span<const GrowingStratum> strata,
                                                    std::span<const std::uint64_t> room,
                                                    std::span<const std::uint64_t> targets, std::uint64_t key,
                                                    const std::function<void()>& throw_if_stopped);

}  // namespace cleave::core
