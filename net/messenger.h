#pragma once

#include <cstdint>
#include <functional>

#include "net/call.h"

namespace cleave::core {

/// Carries calls to nodes. Thread-safe.
class Messenger {
 public:
  /// Serves a call. It must not block. If it throws, it must not also reply.
  using Handler = std::function<void(NodeId caller, std::uint8_t method, const Message& request, const Reply& reply)>;

  explicit Messenger(Handler handler);

  NodeId id() const { return id_; }
  /// A call to this node goes straight to its handler. `reply` may be empty.
  void call(NodeId node, std::uint8_t method, Message request, Reply reply);

 private:
  NodeId id_;
  Handler handler_;
};

}  // namespace cleave::core
