#include "mrtask/cluster/node.h"

#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/cluster/coordinator.h"
#include "mrtask/cluster/membership.h"

namespace cleave::core {
namespace {

/// These change what a node keeps, or end it. From a coordinator that has been replaced, they would do harm.
bool is_order(Method method) {
  using enum Method;
  return method == hand_over || method == drop_set || method == abort || method == stop || method == probe;
}

}  // namespace

Node::Node(const WorkerOptions& options, std::unique_ptr<Transport> transport, Log log)
    : messenger_({[this](NodeId caller, std::uint8_t method, const Message& request, const Reply& reply) {
                    serve(caller, static_cast<Method>(method), request, reply);
                  },
                  std::bind_front(&Node::on_lost, this), std::bind_front(&Node::on_tick, this)},
                 options.scheduler),
      worker_(messenger_, options),
      log_(log ? std::move(log) : [](const std::string&) {}),
      scheduler_(options.scheduler),
      membership_(std::make_unique<Membership>(
          messenger_, worker_,
          Membership::Events{[this](const std::string& reason) { abort_jobs(Error(Failure::node_lost, reason)); },
                             [this](const std::string& reason) { end({false, reason}); }, log_})) {
  if (transport) messenger_.start(std::move(transport));
}

Node::~Node() {
  messenger_.stop();
  worker_.end_jobs(std::nullopt);
  worker_.drain();
}

void Node::coordinate(const std::string& address, const CoordinatorOptions& options) {
  CLEAVE_ASSERT(coordinator() == 0 && options.copies > 0);
  const Member self{id(), address, threads()};
  const Coordinator::Events events{log_, [this](const std::string& reason) { end({false, reason}); }};
  coordinator_ = std::make_unique<Coordinator>(messenger_, self, options, events, scheduler_);
  membership_->begin(coordinator_->coordination());
  coordinator_->call_members_back();
}

bool Node::connect(const std::string& address) {
  const auto reached = messenger_.dial(address);
  if (!reached) return false;
  const auto coordination = unpack<Coordination>(ask(*reached, Method::locate, {}));
  if (coordination.cluster == 0) return false;
  membership_->begin(coordination);
  return true;
}

void Node::join(const std::string& address) {
  const Member self{id(), address, threads()};
  membership_->become(self);
  ask_coordinator(Method::join, pack(Arrival{self}));
}

NodeId Node::coordinator() const { return membership_->coordinator(); }

std::optional<Node::Ending> Node::ending() {
  const Lock lock(mutex_);
  return ending_;
}

Message Node::ask(NodeId node, Method method, Message request) {
  Executor::refuse_to_wait_on_worker();
  struct Pending {
    Mutex mutex;
    ConditionVariable answered;
    std::optional<Outcome> outcome GUARDED_BY(mutex);
  };
  const auto pending = std::make_shared<Pending>();
  call(messenger_, node, method, std::move(request), [pending](Outcome outcome) {
    Lock lock(pending->mutex);
    pending->outcome = std::move(outcome);
    lock.unlock();
    pending->answered.notify_all();
  });
  const Lock lock(pending->mutex);
  const auto is_answered = [&]() REQUIRES(pending->mutex) { return pending->outcome.has_value(); };
  while (!pending->outcome) clock().wait_until(pending->mutex, pending->answered, std::chrono::hours(1), is_answered);
  return pending->outcome->value();
}

Message Node::ask_coordinator(Method method, const Message& request, Observer* observer) {
  Executor::refuse_to_wait_on_worker();
  Observer nobody;
  while (true) {
    if (const auto over = ending(); over && !coordinates()) fail(over->reason);
    membership_->await_attachment(observer != nullptr ? *observer : nobody);
    const auto attachment = membership_->attachment();
    if (!attachment) continue;
    try {
      return ask(attachment->first.coordinator, method, request);
    } catch (const Error& error) {
      if (const auto over = ending()) fail(over->reason);
      if (error.failure() != Failure::node_lost || membership_->attachment() == attachment) throw;
      if (method == Method::rename_frame || method == Method::stop_cluster)
        fail(error.what(), " before it confirmed this change, which it may have made or not");
    }
    // Rejoining is itself a join.
    if (method == Method::join) {
      membership_->await_attachment(nobody);
      return {};
    }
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
  if (is_order(method) && caller != coordinator())
    throw Error(Failure::node_lost, "a node has turned to another coordinator");
  if (method < Method::abort) return worker_.serve(caller, method, request, reply);
  if (method == Method::locate)
    return reply({pack(coordinates() ? coordinator_->coordination() : membership_->coordination())});
  if (method < Method::begin_job) return obey(method, request, reply);
  if (!coordinates()) fail("this node does not coordinate the cluster");
  coordinator_->serve(caller, method, request, reply);
}

void Node::obey(Method method, const Message& request, const Reply& reply) {
  if (method == Method::probe) {
    const auto member = unpack<Member>(request);
    messenger_.introduce(member.id, member.address);
    return call(messenger_, member.id, Method::usage, {}, reply);
  }
  if (method == Method::follow) {
    membership_->follow(unpack<Coordination>(request));
  } else if (method == Method::stop) {
    end({true, "the cluster was stopped"});
  } else {
    const auto abort = unpack<Abort>(request);
    const Lock lock(mutex_);
    if (const auto job = driven_.find(abort.job); job != driven_.end()) job->second(Error(abort.failure, abort.reason));
  }
  reply({});
}

void Node::on_lost(NodeId node, Parting parting, const std::string& reason) {
  worker_.end_jobs(node);
  if (coordinates()) return coordinator_->on_lost(node, parting, reason);
  if (node == coordinator()) {
    if (!ending()) membership_->on_coordinator_lost(parting, reason);
  } else if ((parting == Parting::silent || parting == Parting::dead) && membership_->attachment()) {
    call(messenger_, coordinator(), Method::report_silence, pack(node));
  }
}

void Node::on_tick() { coordinates() ? coordinator_->on_tick() : membership_->on_tick(); }

void Node::abort_jobs(const Error& reason) {
  const Lock lock(mutex_);
  for (const auto& [job, on_abort] : driven_) on_abort(reason);
}

void Node::end(Ending ending) {
  Lock lock(mutex_);
  if (!ending_) ending_ = std::move(ending);
  const Error reason(Failure::failed, ending_->reason);
  lock.unlock();
  abort_jobs(reason);
}

}  // namespace cleave::core
