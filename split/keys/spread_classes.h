#pragma once

#include "split/keys/keys.h"

namespace cleave::core {

/// Rows in classes that are too many for one process. They are numbered as RowClasses are, but all that is known of
/// them stays on the nodes, in memory or in their spill.
struct SpreadClasses {
  /// Keys are divided among the nodes by hash; see hashed_keys.h.
  static SpreadClasses of(Job& job, const KeyFrame& keys);

  std::size_t size() const { return sizes.layout.rows(); }

  /// Each row's class.
  KeyFrame numbers{};
  /// A frame with a row for each class, which counts its rows.
  FrameInfo sizes{};
  std::uint64_t largest = 0;
  /// The classes that have one row.
  std::uint64_t singles = 0;
};

}  // namespace cleave::core
