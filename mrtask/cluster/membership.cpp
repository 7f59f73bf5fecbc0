#include "mrtask/cluster/membership.h"

#include <ranges>

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t most_closed_searches = Messenger::patience / Messenger::heartbeat_interval / 2;

std::string about(const Coordination& coordination, std::string_view event) {
  return cat("the coordinator, ", coordination.members.front().address, ", ", event);
}

/// A list of members lacks those that are away just then, though one of them may later be the only way to a successor.
void add_earlier_workers(std::vector<Member>& members, const std::vector<Member>& earlier) {
  const std::size_t most = members.size() + 8;
  for (const Member& member : earlier | std::views::drop(1)) {
    if (members.size() < most && std::ranges::count(members, member.id, &Member::id) == 0) members.push_back(member);
  }
}

}  // namespace

void Membership::begin(const Coordination& coordination) {
  const Lock lock(mutex_);
  adopt(coordination);
  session_ = messenger_.session_with(coordinator_);
}

void Membership::adopt(const Coordination& coordination) {
  Reader::require(!coordination.members.empty() && coordination.members.front().id == coordination.term.coordinator);
  const std::vector<Member> earlier = std::exchange(coordination_, coordination).members;
  add_earlier_workers(coordination_.members, earlier);
  messenger_.set_timeout(std::chrono::seconds(coordination.timeout_seconds));
  messenger_.introduce(coordination.term.coordinator, coordination.members.front().address);
  coordinator_ = coordination.term.coordinator;
}

void Membership::become(const Member& member) {
  const Lock lock(mutex_);
  member_ = member;
}

void Membership::note_members(const std::vector<Member>& members) {
  const Lock lock(mutex_);
  if (members.empty() || members.front().id != coordinator_) return;
  const std::vector<Member> earlier = std::exchange(coordination_.members, members);
  add_earlier_workers(coordination_.members, earlier);
}

Coordination Membership::coordination() {
  const Lock lock(mutex_);
  return coordination_;
}

/// A session ends a moment before on_coordinator_lost() says so.
bool Membership::is_attached() {
  return phase_ == Phase::attached && messenger_.session_with(coordinator_) == session_;
}

std::optional<std::pair<Term, std::uint64_t>> Membership::attachment() {
  const Lock lock(mutex_);
  return is_attached() ? std::optional(std::pair(coordination_.term, session_)) : std::nullopt;
}

void Membership::await_attachment(Observer& observer) {
  constexpr auto interval = 100ms;
  const auto is_settled = [this]() REQUIRES(mutex_) { return is_attached() || phase_ == Phase::ended; };
  Lock lock(mutex_);
  // Counting the waits leaves out any time in which this process was stopped.
  for (auto waited = 0ms; !messenger_.clock().wait_until(mutex_, changed_, interval, is_settled); waited += interval) {
    const std::string reason = reason_;
    const std::chrono::seconds timeout(coordination_.timeout_seconds);
    lock.unlock();
    if (waited >= timeout) fail(reason, ", and has not come back within ", count_of(timeout.count(), "second"));
    if (waited == 5 * interval) observer.note(reason + "; waiting for it");
    if (observer.interrupted()) throw Error(Failure::cancelled, "interrupted");
    lock.lock();
  }
  if (phase_ == Phase::ended) fail(reason_);
}

void Membership::hold(FrameId frame) {
  if (coordinator_ == messenger_.id()) return;
  const Lock lock(handles_mutex_);
  ++handles_[frame];
}

void Membership::release(FrameId frame) {
  if (coordinator_ == messenger_.id()) return call(messenger_, coordinator_, Method::close_frame, pack(frame));
  const Lock lock(handles_mutex_);
  if (--handles_.at(frame) == 0) handles_.erase(frame);
  call(messenger_, coordinator_, Method::close_frame, pack(frame));
}

void Membership::follow(const Coordination& named) {
  Lock lock(mutex_);
  if (named.cluster != coordination_.cluster || named.term <= coordination_.term || phase_ == Phase::ended) return;
  if (coordinator_ == messenger_.id()) return;  // A coordinator learns of its successor from its state.
  const std::string reason = about(coordination_, "has been replaced");
  adopt(named);
  lock.unlock();
  detach(reason);
  rejoin();
}

void Membership::on_coordinator_lost(Parting parting, const std::string& reason) {
  const Coordination known = coordination();
  if (parting == Parting::refused) return end(about(known, reason));
  if (parting >= Parting::dead && !known.is_lasting) return end(about(known, reason + ", so the cluster has ended"));
  detach(about(known, reason));
}

void Membership::detach(const std::string& reason) {
  Lock lock(mutex_);
  if (phase_ == Phase::ended) return;
  if (std::exchange(phase_, Phase::searching) != Phase::attached) return;
  reason_ = reason;
  searches_ = closed_searches_ = 0;
  const bool is_member = member_.has_value();
  lock.unlock();
  events_.log(reason + "; keeping the chunks, and waiting to rejoin");
  events_.on_detached(reason);
  worker_.end_jobs(std::nullopt);
  // The others may have given this node up too, and must not be blamed for their silence later.
  if (is_member) messenger_.reset_all_but(coordinator_);
}

void Membership::end(const std::string& reason) {
  Lock lock(mutex_);
  if (std::exchange(phase_, Phase::ended) == Phase::ended) return;
  reason_ = reason;
  lock.unlock();
  events_.on_ended(reason);
  changed_.notify_all();
}

void Membership::on_tick() {
  Lock lock(mutex_);
  if (phase_ != Phase::searching) return;
  const Coordination known = coordination_;
  lock.unlock();
  search(known);
}

void Membership::search(const Coordination& known) {
  const Messenger::Greeting greeting = messenger_.greet(known.members.front().address);
  Lock lock(mutex_);
  const std::uint64_t round = searches_++;
  if (greeting.trouble >= Transport::Trouble::closed) ++closed_searches_;
  const bool has_vanished =
      closed_searches_ > most_closed_searches || (greeting.node != 0 && greeting.node != known.term.coordinator);
  lock.unlock();
  if (has_vanished && !known.is_lasting) return end(about(known, cat(Messenger::silent, ", so the cluster has ended")));
  if (greeting.node != 0) ask_for_coordinator(greeting.node, true);
  if (!known.is_lasting || known.members.size() == 1 || round % 2 == 0) return;
  // A successor at another address calls the members that its state lists. All others must ask them.
  const Member& other = known.members[1 + round / 2 % (known.members.size() - 1)];
  if (other.id == messenger_.id()) return;
  messenger_.introduce(other.id, other.address);
  ask_for_coordinator(other.id, false);
}

void Membership::ask_for_coordinator(NodeId node, bool is_at_its_address) {
  call(messenger_, node, Method::locate, {}, [this, node, is_at_its_address](const Outcome& outcome) {
    Outcome::of_calling([&] {
      const auto named = unpack<Coordination>(outcome.value());
      follow(named);
      if (is_at_its_address && node == coordinator_) rejoin();
      return Message();
    });
  });
}

void Membership::rejoin() {
  Lock lock(mutex_);
  if (phase_ != Phase::searching) return;
  phase_ = Phase::joining;
  const Coordination known = coordination_;
  Arrival arrival{member_};
  const std::uint64_t session = messenger_.session_with(known.term.coordinator);
  lock.unlock();
  const auto on_answer = [this, known, session](const Outcome& outcome) {
    Lock answer_lock(mutex_);
    if (phase_ != Phase::joining || coordination_.term != known.term) return;
    phase_ = outcome.error ? Phase::searching : Phase::attached;
    session_ = session;
    answer_lock.unlock();
    if (outcome.error) return;
    events_.log(cat("rejoined the cluster at ", known.members.front().address));
    changed_.notify_all();
  };
  arrival.sets = worker_.kept_sets();
  const Lock handles_lock(handles_mutex_);
  arrival.handles = handles_;
  call(messenger_, known.term.coordinator, Method::join, pack(arrival), on_answer);
}

}  // namespace cleave::core
