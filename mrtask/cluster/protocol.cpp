#include "mrtask/cluster/protocol.h"

#include "base/serialize.h"
#include "mrtask/runtime/completer.h"
#include "net/messenger.h"

namespace cleave::core {

void call(Messenger& messenger, NodeId node, Method method, Message request, Reply reply) {
  messenger.call(node, static_cast<std::uint8_t>(method), std::move(request), std::move(reply));
}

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

CLEAVE_SERIALIZE(RunRequest, job, task, fields, ranges, members, last, continues)
CLEAVE_SERIALIZE(JobStart, job, members, copies, frames, outlives_coordinator)
CLEAVE_SERIALIZE(Commit, job, frames, overwrite)
CLEAVE_SERIALIZE(FrameEntry, id, name, schema, rows, chunks, statistics)
CLEAVE_SERIALIZE(JobStatus, job, description, stage, done, total)
CLEAVE_SERIALIZE(NodeStatus, member, usage)
CLEAVE_SERIALIZE(JobRequest, description, frames)
CLEAVE_SERIALIZE(Member, id, address, threads, leaving)
CLEAVE_SERIALIZE(ClusterStatus, epoch, copies, frames_short_of_copies, nodes, timeout_seconds, frames_out_of_reach)

}  // namespace cleave::core
