#pragma once

#include "split/keys/cross_count.h"
#include "split/methods/group_sizes.h"
#include "split/sizes.h"

namespace cleave::core {

/// Each group's rows of each label that it has.
struct GroupLabels : CrossCount {
  /// The rows of each label.
  Array<std::uint64_t> totals{};
  /// Where the parts have other rows already: those of each label, part by part. They are among the totals.
  std::span<const std::uint64_t> placed{};
};

/// Each group's part, such that each part's share of each label's rows, and of all rows, is near its ratio. It keeps
/// the best of a few searches by moves and swaps, within a fixed number of steps. It does not use `goal.groups`.
Array<std::uint32_t> mix_groups(const GroupGoal& goal, const GroupLabels& labels, const Shares& ratios,
                                std::uint64_t seed);

}  // namespace cleave::core
