#pragma once

#include "base/array.h"
#include "mrtask/runtime/job.h"
#include "mrtask/store/frame_info.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// A sparse contingency table: for each class, such as a group, its number of rows with each label.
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
