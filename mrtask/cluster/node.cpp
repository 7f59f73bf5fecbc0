#include "mrtask/cluster/node.h"

#include <future>

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {

Node::Node(const WorkerOptions& options, std::unique_ptr<Transport> transport, Log log)
    : messenger_([this](NodeId caller, std::uint8_t method, const Message& request,
                        const Reply& reply) { serve(caller, static_cast<Method>(method), request, reply); },
                 [this](NodeId node, const std::string& reason) { on_lost(node, reason); }),
      worker_(messenger_, options),
      log_(log ? std::move(log) : [](const std::string&) {}) {
  if (transport) messenger_.start(std::move(transport));
}

Node::~Node() {
  messenger_.stop();
  worker_.end_jobs(std::nullopt);
  worker_.drain();
}

void Node::coordinate(const std::string& address, unsigned copies) {
  CLEAVE_ASSERT(coordinator() == 0 && copies > 0);
  coordinator_ = std::make_unique<Coordinator>(messenger_, Member{id(), address, threads()}, copies, log_);
  const Lock lock(mutex_);
  coordinator_address_ = address;
  coordinator_id_ = id();
}

bool Node::connect(const std::string& address) {
  const auto reached = messenger_.dial(address);
  if (!reached) return false;
  const auto first = unpack<Member>(ask(*reached, Method::locate, {}));
  if (first.id == 0) return false;
  messenger_.introduce(first.id, first.address);
  const Lock lock(mutex_);
  coordinator_address_ = first.address;
  coordinator_id_ = first.id;
  return true;
}

void Node::join(const std::string& address) { ask_coordinator(Method::join, pack(Member{id(), address, threads()})); }

Member Node::first_member() {
  const Lock lock(mutex_);
  return {coordinator_id_, coordinator_address_};
}

std::optional<Node::Ending> Node::ending() {
  const Lock lock(mutex_);
  return ending_;
}

Message Node::ask(NodeId node, Method method, Message request) {
  Executor::refuse_to_wait_on_worker();
  const auto promise = std::make_shared<std::promise<Outcome>>();
  call(messenger_, node, method, std::move(request),
       [promise](Outcome outcome) { promise->set_value(std::move(outcome)); });
  return promise->get_future().get().value();
}

Message Node::ask_coordinator(Method method, Message request) {
  try {
    return ask(coordinator(), method, std::move(request));
  } catch (const Error&) {
    if (const auto over = ending()) fail(over->reason);
    throw;
  }
}

void Node::watch_job(JobId job, std::function<void(const Error&)> on_abort) {
  const Lock lock(mutex_);
  if (ending_) on_abort(Error(Failure::failed, ending_->reason));
  CLEAVE_ASSERT(on_abort != nullptr);
  driven_[job] = std::move(on_abort);
}

void Node::forget_job(JobId job) {
  const Lock lock(mutex_);
  driven_.erase(job);
}

void Node::serve(NodeId caller, Method method, const Message& request, const Reply& reply) {
  if (method < Method::abort) return worker_.serve(caller, method, request, reply);
  if (method >= Method::begin_job) {
    if (coordinator() != id()) fail("this node does not coordinate the cluster");
    return coordinator_->serve(caller, method, request, reply);
  }
  if (method == Method::locate) return reply({pack(first_member())});
  if (method == Method::stop) {
    end({true, "the cluster was stopped"});
  } else {
    const auto abort = unpack<Abort>(request);
    const Lock lock(mutex_);
    if (const auto job = driven_.find(abort.job); job != driven_.end()) job->second(Error(abort.failure, abort.reason));
  }
  reply({});
}

void Node::on_lost(NodeId node, const std::string& reason) {
  worker_.end_jobs(node);
  if (coordinator() == id()) return coordinator_->on_lost(node, reason);
  if (node == coordinator()) {
    end({false, cat("the coordinator, ", first_member().address, ", ", reason,
                    reason == Messenger::refusing ? "" : ", so the cluster has ended")});
  } else if (reason == Messenger::silent) {
    call(messenger_, coordinator(), Method::report_silence, pack(node));
  }
}

void Node::end(Ending ending) {
  const Lock lock(mutex_);
  if (!ending_) ending_ = std::move(ending);
  for (const auto& [job, on_abort] : driven_) on_abort(Error(Failure::failed, ending_->reason));
}

}  // namespace cleave::core
