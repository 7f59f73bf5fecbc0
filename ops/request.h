#pragma once

#include <memory>

#include "base/json.h"
#include "base/options.h"
#include "mrtask/runtime/observer.h"

namespace cleave::core {

class Node;

/// Where a request runs.
struct Context {
  /// Called only once the request has been checked, so that wrong usage starts nothing.
  std::function<std::shared_ptr<Node>()> node;
  Observer& observer;
  /// Frames can be named in place of files.
  bool has_frames = false;
};

/// What one command is asked to do, in typed fields. An edge declares it, fills it, and runs it once.
class Request {
 public:
  virtual ~Request() = default;
  virtual void declare(OptionSet& options) = 0;
  /// Gives what the command prints as JSON. Throws Error, and then leaves no new file and no new frame.
  virtual Json run(const Context& context) = 0;
};

using RequestMaker = std::unique_ptr<Request>();

}  // namespace cleave::core
