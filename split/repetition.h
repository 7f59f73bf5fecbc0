#pragma once

#include "mrtask/store/frame_info.h"

namespace cleave::core {

struct RowSource;

/// Reads a source with each row as often as a column of counts says, and a row's copies side by side. A chunk that
/// grows much is cut into several items, each of which reads the chunk again.
struct Repetition {
  /// `totals` has the sum of the counts of each chunk. It leaves the source with a chunk for each item.
  static Repetition of(RowSource& source, const FrameInfo& counts, const Layout& totals);

  /// An item's rows, given its chunk of counts and its rows of the source.
  Block apply(std::size_t item, const Buffer& chunk, Block rows) const;

  /// With the layout of the items.
  FrameInfo counts{};
  /// For each item, the rows that earlier items take from the same chunk.
  std::vector<std::uint64_t> skipped{};
};

}  // namespace cleave::core
