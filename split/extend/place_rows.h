#pragma once

#include "split/extend/known_groups.h"
#include "split/methods/split_method.h"

namespace cleave::core {

/// For a method that deals rows or groups at random, with or without strata. Old rows keep their places, and new ones
/// bring the parts as near to the sizes as they can. `splits` has an entry for each repeat.
Assigner place_new_rows(Job& job, const Keys& keys, const SplitSpec& spec, std::span<const OldRowsInTable> splits,
                        RowPlaces places);

/// For a method whose rule gives each row its part: how many old rows it would now put in another.
std::uint64_t count_moved_rows(Job& job, const BucketAssignment& buckets, const KeyFrame& row_places, RowPlaces places);

}  // namespace cleave::core
