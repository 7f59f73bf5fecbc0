#pragma once

#include "split/keys/key_index.h"
#include "split/plan.h"

namespace cleave::core {

/// Each of a class's rows is taken target / size times, and those that the permutation puts first once more.
struct ClassDraw {
  std::uint64_t size;
  std::uint64_t target;
  std::uint64_t key;
  /// The rank, among the class's rows, of the next one.
  std::uint64_t rank;
};

/// A number for each row, and what they add up to.
struct DrawnColumn {
  FrameInfo column;
  std::vector<std::uint64_t> counts;
};

/// The rows of one pass, classed by their class plus 1 in the training part, and by 0 elsewhere.
struct TrainingRows {
  /// `classes` holds each row's class.
  static TrainingRows find(Job& job, const KeyFrame& classes, const Pass& pass, std::uint32_t part);

  /// Takes a draw for each key of the index, and frees what find() stored. With `surplus`, the bucket of the rows that
  /// are not taken, it gives each row's bucket and the rows of each bucket. Without, it gives each row's copies and
  /// those of each chunk.
  DrawnColumn draw(Job& job, std::vector<ClassDraw> draws, std::optional<std::uint32_t> surplus) const;

  KeyIndex index;
  KeyFrame buckets;
};

}  // namespace cleave::core
