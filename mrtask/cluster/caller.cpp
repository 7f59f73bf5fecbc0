#include "mrtask/cluster/caller.h"

#include "mrtask/runtime/completer.h"

namespace cleave::core {

void call_all(Messenger& messenger, Method method, std::vector<std::pair<NodeId, Message>> calls,
              std::function<void(std::vector<Outcome>)> done) {
  const auto outcomes = std::make_shared<std::vector<Outcome>>(calls.size());
  const auto all = Completer::root(
      calls.size() + 1, [outcomes, done = std::move(done)](const std::exception_ptr&) { done(std::move(*outcomes)); });
  for (std::size_t i = 0; i < calls.size(); ++i) {
    call(messenger, calls[i].first, method, std::move(calls[i].second), [outcomes, all, i](Outcome outcome) {
      (*outcomes)[i] = std::move(outcome);
      all->arrive();
    });
  }
  all->arrive();
}

}  // namespace cleave::core
