// The coordinator's part in failures: its state, and nodes that are lost or come back.

#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/cluster/coordinator.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t ticks_of_patience = Messenger::patience / Messenger::heartbeat_interval;
constexpr std::uint64_t ticks_between_checks = 2;
constexpr std::uint64_t ticks_of_calling = std::chrono::hours(24) / Messenger::heartbeat_interval;

bool answers(Messenger& messenger, const Member& member) try {
  return messenger.dial(member.address) == member.id;
} catch (const Error&) {
  return false;  // Its host or its secret is no more.
}

}  // namespace

Coordinator::Coordinator(Messenger& messenger, Member self, const CoordinatorOptions& options, Events events,
                         Scheduler* scheduler)
    : messenger_(messenger),
      copies_(options.copies),
      timeout_(options.timeout),
      events_(std::move(events)),
      cluster_(self.id),
      term_{1, self.id},
      members_{std::move(self)},
      catalog_(
          [this](const FrameInfo& frame) {
            if (is_halted_) return;
            for (const NodeId holder : frame.holders()) call(messenger_, holder, Method::drop_set, pack(frame.set));
          },
          [this]() REQUIRES(mutex_) { note_change(); }) {
  if (!options.state) return;
  const Lock lock(mutex_);
  take_over(*options.state);
  const StateKeeper::Owner owner{mutex_, [this]() REQUIRES(mutex_) { return state(); },
                                 [this](const std::string& reason) REQUIRES(mutex_) { halt(reason); }};
  keeper_ = std::make_unique<StateKeeper>(options.state, owner, scheduler);
}

Coordinator::~Coordinator() {
  if (!keeper_) return;
  is_halted_ = true;
  Lock lock(mutex_);
  const auto keeper = std::move(keeper_);
  lock.unlock();  // A save that is under way needs the lock to end.
}

void Coordinator::take_over(StateStore& store) {
  if (const auto seen = store.load()) {
    // One that is silent is replaced, but one that serves was surely not meant to be.
    const Member& last = seen->members.front();
    if (last.address != members_.front().address && answers(messenger_, last))
      fail("the coordinator of ", store.name(), " is still running, at ", last.address);
  }
  term_ = store.claim(messenger_.id());
  const auto stored = store.load();
  if (!stored) return;
  cluster_ = stored->cluster;
  epoch_ = stored->epoch + 1;
  last_job_ = job_limit_ = stored->job_limit;
  const Member& last = stored->members.front();
  catalog_.load(stored->catalog);
  catalog_.lose(last.id, false, cat("the coordinator, ", last.address, ", has been replaced"));
  for (const Member& member : std::span(stored->members).subspan(1)) awaited_[member.id] = {member, ticks_of_timeout()};
  for (const Member& member : stored->absent) absent_members_[member.id] = {member, ticks_of_calling};
  for (const auto& [node, awaited] : awaited_) absent_members_[node] = {awaited.member, ticks_of_calling};
  for (const Catalog::Image::Frame& frame : stored->catalog.frames) {
    for (const NodeId client : frame.clients) absent_clients_[client] = 2 * ticks_of_timeout();
  }
  events_.log(cat("taking over ", count_of(stored->catalog.frames.size(), "frame"), " and ",
                  count_of(awaited_.size(), "node"), " from ", store.name(), " (term ", term_.number, ")"));
}

ClusterState Coordinator::state() const {
  ClusterState state{cluster_, epoch_, job_limit_, members_, catalog_.image()};
  for (const auto& [node, absent] : absent_members_)
    (awaited_.contains(node) ? state.members : state.absent).push_back(absent.member);
  if (is_stopping_) {
    state.members.resize(1);
    state.catalog = {.last_id = state.catalog.last_id};
  }
  return state;
}

Coordination Coordinator::coordination() {
  const Lock lock(mutex_);
  return {cluster_, term_, static_cast<std::uint64_t>(timeout_.count()), keeper_ != nullptr, members_};
}

void Coordinator::call_members_back() {
  const Lock lock(mutex_);
  if (term_.number == 1 || is_halted_) return;
  for (const auto& [node, absent] : absent_members_) {
    messenger_.introduce(node, absent.member.address);
    call(messenger_, node, Method::follow, pack(coordination()));
  }
}

void Coordinator::halt(const std::string& reason) {
  is_halted_ = true;
  events_.on_halted(reason);
  for (const HeldCall& held : std::exchange(held_, {})) held.reply({});
}

void Coordinator::note_change() {
  if (keeper_) keeper_->note_change();
}

void Coordinator::when_saved(std::function<void()> then) {
  if (!keeper_) return then();
  keeper_->when_saved([then = std::move(then)](bool is_saved) {
    if (is_saved) then();
  });
}

Reply Coordinator::once_saved(NodeId caller, Reply reply) {
  return [this, caller, reply = std::move(reply)](Outcome outcome) {
    const Lock lock(mutex_);
    const auto answer = [this, caller, reply, outcome = std::move(outcome)](bool is_saved) {
      if (is_saved) return reply(outcome);
      // Other callers get no answer. They lose this process, and then ask its successor.
      if (caller == messenger_.id()) reply({.error = Error(Failure::failed, "the coordinator has halted")});
    };
    keeper_ ? keeper_->when_saved(answer) : answer(!is_halted_);
  };
}

void Coordinator::join(NodeId caller, const Arrival& arrival, const Reply& reply) {
  absent_clients_.erase(caller);
  catalog_.set_handles(caller, arrival.handles);
  if (!arrival.member) return reply({});
  Reader::require(arrival.member->id == caller && arrival.member->threads > 0);
  const auto reporter = reporters_.find(caller);
  if (reporter == reporters_.end() || !is_member(reporter->second)) {
    admit(*arrival.member, arrival.sets);
    return reply({});
  }
  call(messenger_, reporter->second, Method::probe, pack(*arrival.member),
       [this, caller, arrival, reply, session = messenger_.session_with(caller)](const Outcome& probed) {
         const Lock lock(mutex_);
         if (probed.error || messenger_.session_with(caller) != session)
           return reply({.error = Error(Failure::node_lost, "another node cannot reach this one")});
         admit(*arrival.member, arrival.sets);
         reply({});
       });
}

void Coordinator::admit(const Member& member, const std::vector<SetId>& sets) {
  if (is_member(member.id)) return;
  reporters_.erase(member.id);
  absent_members_.erase(member.id);
  members_.push_back(member);
  messenger_.introduce(member.id, member.address);
  const std::vector<SetId> unused = catalog_.regain(member.id, {sets.begin(), sets.end()});
  events_.log(cat("node ", member.address, " has joined", sets.size() > unused.size() ? " with its chunks" : "",
                  " (epoch ", ++epoch_, ")"));
  note_change();
  when_saved([this, node = member.id, unused] {
    for (const SetId set : unused) call(messenger_, node, Method::drop_set, pack(set));
  });
  stop_awaiting(member.id);
}

/// Two members that cannot reach each other would fail every job, so one of them must go.
void Coordinator::report_silence(NodeId reporter, NodeId node) {
  const auto member = std::ranges::find(members_, reporter, &Member::id);
  if (member == members_.end() || !is_member(node) || node == messenger_.id()) return;
  // A node that is silent here too needs no report: this node will soon know whether it is dead.
  if (messenger_.silence_of(node) > std::min<std::chrono::milliseconds>(Messenger::patience, timeout_) / 2) return;
  reporters_[node] = reporter;
  messenger_.give_up(node, Parting::silent, cat(Messenger::silent, " node ", member->address));
}

void Coordinator::on_lost(NodeId node, Parting parting, const std::string& reason) {
  const Lock lock(mutex_);
  std::erase_if(jobs_, [node](const auto& job) { return job.second.driver == node; });
  std::erase_if(held_, [node](const HeldCall& held) { return held.caller == node; });
  if (is_member(node)) return remove_member(node, parting, reason);
  if (const auto awaited = awaited_.find(node); awaited != awaited_.end()) {
    if (parting == Parting::reset) return;
    // Just after a start, a connection that fails may only mean that the network is not up yet.
    events_.log(
        catalog_.lose(node, parting < Parting::left, cat("node ", awaited->second.member.address, " ", reason)));
    return stop_awaiting(node);
  }
  if (absent_members_.contains(node)) return;
  if (parting < Parting::dead) {
    absent_clients_[node] = 2 * ticks_of_timeout();
    return;
  }
  catalog_.set_handles(node, {});
  if (parting != Parting::left) events_.log("a client " + reason);
}

void Coordinator::remove_member(NodeId node, Parting parting, const std::string& reason) {
  const auto member = std::ranges::find(members_, node, &Member::id);
  CLEAVE_ASSERT(member != members_.begin());
  const Member lost = std::move(*member);
  members_.erase(member);
  if (parting < Parting::dead) absent_members_[node] = {lost, ticks_of_calling};
  if (parting == Parting::reset) awaited_[node] = {lost, ticks_of_patience};
  const std::string loss = cat("node ", lost.address, " ", reason);
  const std::string event = catalog_.lose(node, parting < Parting::dead, loss);
  events_.log(cat(event, " (epoch ", ++epoch_, ")"));
  note_change();
  for (const auto& [id, job] : jobs_) {
    if (!job.nodes.contains(node)) continue;
    const Abort abort{id, Failure::node_lost, parting == Parting::reset ? loss : event};
    call(messenger_, job.driver, Method::abort, pack(abort));
  }
}

void Coordinator::stop_awaiting(NodeId node) {
  if (awaited_.erase(node) == 0) return;
  note_change();
  if (!awaited_.empty()) return;
  for (const auto& [caller, method, request, reply] : std::exchange(held_, {}))
    dispatch(caller, method, request, reply);
}

void Coordinator::on_tick() {
  const Lock lock(mutex_);
  ++ticks_;
  if (keeper_ && ticks_ % ticks_between_checks == 0) keeper_->check();
  if (ticks_ % ticks_of_timeout() == 0) call_members_back();
  for (auto& [node, absent] : absent_members_) --absent.ticks_left;
  std::erase_if(absent_members_, [](const auto& absent) { return absent.second.ticks_left == 0; });
  std::vector<Member> overdue;
  for (auto& [node, awaited] : awaited_) {
    if (awaited.ticks_left-- == 0) overdue.push_back(awaited.member);
  }
  for (const Member& member : overdue) {
    events_.log(catalog_.lose(member.id, true, cat("node ", member.address, " has not rejoined")));
    stop_awaiting(member.id);
  }
  for (auto client = absent_clients_.begin(); client != absent_clients_.end();) {
    const bool has_expired = client->second-- == 0;
    if (has_expired) catalog_.set_handles(client->first, {});
    client = has_expired ? absent_clients_.erase(client) : std::next(client);
  }
}

}  // namespace cleave::core
