#pragma once

#include <functional>
#include <vector>

#include "base/array.h"

namespace cleave::core {

class Job;

/// What the search for a split of groups aims at.
struct GroupGoal {
  /// The rows of each group, and those that each part should have.
  std::span<const std::uint64_t> groups;
  std::span<const std::uint64_t> parts;
  /// A part that is to have no rows gets no group.
  bool allow_empty = false;
  /// Only where the parts have other rows already, and so need no group: by how many rows each would miss its size
  /// even with those of `parts`.
  std::span<const std::int64_t> misses{};
};

/// The groups in the order that a key draws.
Array<std::uint32_t> shuffled_groups(std::size_t count, std::uint64_t key);
/// Each group's part. The groups are laid on a circle in `order`, which is cut into the parts' sizes at a random
/// offset. For an arc of the circle, `rows_before` counts the rows of the groups before it.
Array<std::uint32_t> cut_circle(const GroupGoal& goal, std::span<const std::uint32_t> order, std::uint64_t key,
                                std::uint64_t rows_before = 0);
/// Gives each empty part the smallest group that another can spare.
void fill_empty_parts(const GroupGoal& goal, std::span<const std::uint32_t> order, Array<std::uint32_t>& part_of,
                      const std::function<std::uint64_t(std::uint32_t group)>& rows_of);
/// The same, given the groups in each part, and the smallest of them: twice as many as there are parts are enough.
void give_to_empty_parts(const GroupGoal& goal, std::vector<std::uint64_t> groups_in,
                         std::span<const std::uint32_t> by_size, std::span<std::uint32_t> part_of);
/// Each group's part, such that no move or swap lowers the sum of the squared errors of the sizes and leaves no part
/// empty.
Array<std::uint32_t> split_groups(const Job& job, const GroupGoal& goal, std::uint64_t seed);

}  // namespace cleave::core
