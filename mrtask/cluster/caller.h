#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "mrtask/cluster/protocol.h"
#include "net/messenger.h"

namespace cleave::core {

inline void call(Messenger& messenger, NodeId node, Method method, Message request, Reply reply = {}) {
  messenger.call(node, static_cast<std::uint8_t>(method), std::move(request), std::move(reply));
}

/// Makes the calls at once, and passes their outcomes to `done` when the last has come.
void call_all(Messenger& messenger, Method method, std::vector<std::pair<NodeId, Message>> calls,
              std::function<void(std::vector<Outcome>)> done);

}  // namespace cleave::core
