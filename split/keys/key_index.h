#pragma once

#include "frame/values.h"
#include "split/keys/keys.h"
#include "split/keys/row_classes.h"

namespace cleave::core {

/// Rows classed by the values of some columns. The driver holds the distinct keys.
struct KeyIndex : RowClasses {
  static KeyIndex build(Job& job, const KeyFrame& keys);
  /// Gives up early, with nothing, if the keys are better left on the nodes: see classes.h.
  static std::optional<KeyIndex> build_if_few(Job& job, const KeyFrame& keys);
  /// Also gives up if the keys seem many, and hardly repeat.
  static std::optional<KeyIndex> build_if_repeating(Job& job, const KeyFrame& keys);

  /// One column of all keys, in the order of their numbers. Texts point into the index.
  Values values(std::size_t column) const;
  /// The keys' numbers, in the order of their values, column by column and with null last.
  Array<std::uint32_t> sorted() const;

  Schema schema{};
  /// Batches with one chunk of each column.
  std::vector<Block> keys{};
};

}  // namespace cleave::core
