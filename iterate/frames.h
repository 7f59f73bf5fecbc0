#pragma once

// Steps on whole frames that the iterative jobs share.

#include "frame/values.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// State that stays on the nodes from task to task: one object for each item, such as a shard.
template <class State>
struct ItemStates {
  std::optional<State>& slot(Work& work, std::size_t item) const {
    return *work.state<std::optional<State>>(first_key + item);
  }
  State& at(Work& work, std::size_t item) const { return slot(work, item).value(); }

  SetId first_key = 0;
};

/// The chunks of some columns, brought to the driver. Texts point into the blocks.
struct Gathered {
  Gathered(Job& job, const KeyFrame& frame);

  Values column(std::size_t index) const;
  /// Of a column of floats.
  double sum(std::size_t index) const;

  Schema schema;
  std::vector<Block> blocks;
};

/// The rows in the order of the first column, which holds integers or texts, and no null. Frees the source.
FrameInfo sorted_by_first(Job& job, const FrameInfo& frame);

/// A column in which a row whose number is i has values[i].
KeyFrame look_up(Job& job, const FrameInfo& numbers, Field field, const Buffer& values);

/// Each value as the text that a file would hold. Nulls stay.
Buffer as_texts(const DataType& type, const Buffer& chunk);

/// The frame that a task has stored, item i as block i of `set`. Items without rows get no chunk.
FrameInfo frame_of_items(SetId set, Schema schema, std::span<const std::uint64_t> rows, std::span<const NodeId> homes);

}  // namespace cleave::core
