#pragma once

// Steps on whole frames that the iterative jobs share.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "frame/values.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"

namespace cleave::core {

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

/// A column whose row has the value that its number names among `values`.
KeyFrame look_up(Job& job, const FrameInfo& numbers, Field field, const Buffer& values);

/// Each value as the text that a file would hold. Nulls stay.
Buffer as_texts(const DataType& type, const Buffer& chunk);

/// A frame with a chunk for each item that has rows, whose block has the item's number.
FrameInfo frame_of_items(SetId set, Schema schema, std::span<const std::uint64_t> rows, std::span<const NodeId> homes);

/// 0, 1 and so on.
Array<std::uint32_t> first_numbers(std::size_t count);

}  // namespace cleave::core
