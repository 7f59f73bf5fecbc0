#include "mrtask/node.h"

#include <future>

#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/caller.h"

namespace cleave::core {

Node::Node(const WorkerOptions& options)
    : messenger_([this](NodeId caller, std::uint8_t method, const Message& request, const Reply& reply) {
        serve(caller, static_cast<Method>(method), request, reply);
      }),
      worker_(messenger_, options),
      coordinator_id_(id()),
      coordinator_(std::make_unique<Coordinator>(messenger_, Member{id(), "embedded", worker_.threads()})) {}

Node::~Node() {
  worker_.end_jobs(std::nullopt);
  worker_.drain();
}

Message Node::ask(NodeId node, Method method, Message request) {
  Executor::refuse_to_wait_on_worker();
  const auto promise = std::make_shared<std::promise<Outcome>>();
  call(messenger_, node, method, std::move(request),
       [promise](Outcome outcome) { promise->set_value(std::move(outcome)); });
  return promise->get_future().get().value();
}

void Node::watch_job(JobId job, std::function<void(const Error&)> on_abort) {
  const std::lock_guard lock(mutex_);
  driven_[job] = std::move(on_abort);
}

void Node::forget_job(JobId job) {
  const std::lock_guard lock(mutex_);
  driven_.erase(job);
}

void Node::serve(NodeId caller, Method method, const Message& request, const Reply& reply) {
  if (method < Method::abort) return worker_.serve(caller, method, request, reply);
  if (method > Method::abort) {
    if (!coordinator_) fail("this node does not coordinate the cluster");
    return coordinator_->serve(caller, method, request, reply);
  }
  const auto abort = unpack<Abort>(request);
  {
    const std::lock_guard lock(mutex_);
    if (const auto job = driven_.find(abort.job); job != driven_.end()) job->second(Error(abort.failure, abort.reason));
  }
  reply({});
}

}  // namespace cleave::core
