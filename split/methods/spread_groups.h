#pragma once

#include "split/assignment.h"
#include "split/keys/spread_classes.h"
#include "split/methods/group_sizes.h"

namespace cleave::core {

struct SpreadSplit {
  Assignment assignment;
  /// For each part.
  std::vector<std::uint64_t> groups;
};

/// Gives every group the part that split_groups() would, without `goal.groups`. Each node works on arcs of the circle,
/// and the driver holds only how many groups of each size they have.
SpreadSplit split_spread_groups(Job& job, const SpreadClasses& groups, const GroupGoal& goal, std::uint64_t seed);

}  // namespace cleave::core
