#pragma once

#include <functional>
#include <memory>

#include "mrtask/runtime/observer.h"

namespace cleave::core {

class Node;

/// Where a verb runs.
struct Context {
  /// Called only once the arguments have been checked, so that wrong usage starts nothing.
  std::function<std::shared_ptr<Node>()> node;
  Observer& observer;
  /// Frames can be named in place of files.
  bool has_frames = false;
};

}  // namespace cleave::core
