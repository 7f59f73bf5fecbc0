#pragma once

// The search that evens out the sizes of parts made of groups. It sees only how many groups of each size a part has, so
// the groups themselves can be anywhere.

#include <vector>

#include "split/methods/group_sizes.h"

namespace cleave::core {

/// The groups of one size in one part.
struct Pile {
  std::uint64_t size = 0;
  std::uint32_t part = 0;
  std::uint64_t groups = 0;
  /// The parts that its last groups go to, starting with the very last.
  std::vector<std::uint32_t> moves{};
};

/// In the order of their sizes, and then of their parts.
std::vector<Pile> count_piles(std::span<const std::uint64_t> sizes, std::span<const std::uint32_t> part_of,
                              std::size_t parts);
/// Fills the piles' `moves`, after which no move or swap lowers the sum of the squared errors of the sizes and leaves
/// no part empty. It does not look at `goal.groups`.
void plan_moves(const GroupGoal& goal, std::span<Pile> piles);
void make_moves(std::span<const Pile> piles, std::span<const std::uint64_t> sizes, std::span<std::uint32_t> part_of);

}  // namespace cleave::core
