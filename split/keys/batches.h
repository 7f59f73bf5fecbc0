#pragma once

// How an exchange of all rows is cut up. It has a section for each pair of a sender and a receiver, so beyond a point
// both get larger, and not more.

#include "split/keys/keys.h"
#include "split/keys/row_classes.h"

namespace cleave::core {

/// The items that one sender or receiver should have. As long as it can, this fits in the cache.
inline std::uint64_t batch_size_for(std::uint64_t items) { return std::max<std::uint64_t>(50'000, items >> 9); }
inline std::size_t batches_for(std::uint64_t items) { return items / batch_size_for(items) + 1; }
/// For the rows of a frame, and at least one for each node.
std::uint32_t receivers_for(const Job& job, const FrameInfo& frame);

/// The share of `--memory` that each thread has, on the node where that is least.
std::uint64_t memory_of_a_thread(Job& job);

/// Consecutive chunks on one node, with about batch_size_for() rows together.
std::vector<Run> batches_of(const FrameInfo& frame);

/// For a sample sort: some rows of a column, in blocks of one chunk. Every `step`th of their distinct values, in their
/// order, starts the range of a receiver.
struct SplitterSample {
  std::vector<Block> chunks;
  std::size_t step;
};
SplitterSample sample_for_splitters(Job& job, const KeyFrame& column);

}  // namespace cleave::core
