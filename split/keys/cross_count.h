#pragma once

#include <cstdint>
#include <span>

#include "base/array.h"
#include "mrtask/runtime/job.h"
#include "mrtask/store/frame_info.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// How many rows each of some classes, such as groups, has of each of some others, such as labels.
struct CrossCount {
  /// Both frames hold a number for each row, below their count.
  static CrossCount of(Job& job, const KeyFrame& classes, std::size_t class_count, const FrameInfo& labels,
                       std::size_t label_count);

  struct Entry {
    std::uint32_t label;
    std::uint64_t rows;
  };

  /// The labels that a class has, in the order of their first rows in it.
  std::span<const Entry> of(std::size_t number) const {
    return {&entries[starts[number]], starts[number + 1] - starts[number]};
  }

  Array<std::uint64_t> starts;
  Array<Entry> entries;
};

}  // namespace cleave::core
