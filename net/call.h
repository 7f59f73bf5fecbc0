#pragma once

#include <exception>
#include <functional>
#include <optional>

#include "base/message.h"
#include "cleave/error.h"

namespace cleave::core {

/// Names one run of one process. A node that restarts is another node.
using NodeId = std::uint64_t;

/// How a call ended.
struct Outcome {
  Message message{};
  std::optional<Error> error{};

  /// Turns any exception into an Error that can cross the network.
  static Outcome of(const std::exception_ptr& exception);
  /// The message that `body` returns, or the exception that it throws.
  static Outcome of_calling(const std::function<Message()>& body);
  /// Throws the error, if there is one.
  const Message& value() const;
};

/// Called exactly once, on any thread. It must neither block nor throw.
using Reply = std::function<void(Outcome)>;

}  // namespace cleave::core
