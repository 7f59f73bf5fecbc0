#pragma once

#include <variant>

#include "split/keys/key_index.h"

namespace cleave::core {

/// Rows in classes that are too many for one process. They are numbered as RowClasses are, but all that is known of
/// them stays on the nodes, in memory or in their spill.
struct SpreadClasses {
  /// Keys are divided among the nodes by hash, and known by 96 bits of it and the bits that choose the receiver.
  static SpreadClasses of(Job& job, const KeyFrame& keys);

  std::size_t size() const { return sizes.layout.rows(); }

  /// Each row's class.
  KeyFrame numbers{};
  /// A frame with a row for each class, which counts its rows.
  FrameInfo sizes{};
  std::uint64_t largest = 0;
};

/// For a method that needs no keys, only which rows share one.
using Classes = std::variant<RowClasses, SpreadClasses>;

/// Spread only if the keys are many.
Classes classes_of(Job& job, const KeyFrame& keys);
/// A frame in which each row has its class's number.
FrameInfo numbers_of(Job& job, const Classes& classes);
/// Brings the sizes of spread classes to the driver. Their runs' counts stay unknown.
RowClasses gather(Job& job, Classes classes);

}  // namespace cleave::core
