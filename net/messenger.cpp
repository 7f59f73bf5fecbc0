#include "net/messenger.h"

#include "base/hash.h"

namespace cleave::core {

Messenger::Messenger(Handler handler) : id_(unique_number()), handler_(std::move(handler)) {}

void Messenger::call(NodeId node, std::uint8_t method, Message request, Reply reply) {
  if (!reply) reply = [](const Outcome&) {};
  try {
    handler_(node, method, request, reply);
  } catch (...) {
    reply(Outcome::of(std::current_exception()));
  }
}

}  // namespace cleave::core
