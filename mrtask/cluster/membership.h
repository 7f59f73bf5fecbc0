#pragma once

#include <compare>

#include "mrtask/cluster/protocol.h"
#include "mrtask/cluster/worker.h"
#include "mrtask/runtime/observer.h"

namespace cleave::core {

/// Orders the coordinators of a cluster. A later one has taken over from all earlier ones.
struct Term {
  std::uint64_t number = 0;
  NodeId coordinator = 0;

  auto operator<=>(const Term&) const = default;
};

/// Who coordinates a cluster, and on what terms.
struct Coordination {
  /// The same under all its coordinators. 0 from a node that is in no cluster yet.
  std::uint64_t cluster = 0;
  Term term{};
  std::uint64_t timeout_seconds = Messenger::default_timeout.count();
  /// The coordinator keeps its state, so another can take over.
  bool is_lasting = false;
  /// The coordinator comes first. The others may know of its successor.
  std::vector<Member> members{};
};

/// What a process tells the coordinator when it joins, or comes back.
struct Arrival {
  /// Nothing for a client.
  std::optional<Member> member;
  /// The sets of frames that it holds.
  std::vector<SetId> sets{};
  /// How many handles it has on each frame.
  std::map<FrameId, std::uint64_t> handles{};
};

/// A process's tie to its coordinator. When their session ends, the process is detached: its jobs are over, but it
/// keeps its chunks and handles, and looks for that coordinator or a successor until it has rejoined. Thread-safe.
class Membership {
 public:
  struct Events {
    std::function<void(const std::string& reason)> on_detached;
    /// No coordinator can come back.
    std::function<void(const std::string& reason)> on_ended;
    std::function<void(const std::string& text)> log;
  };

  Membership(Messenger& messenger, Worker& worker, Events events)
      : messenger_(messenger), worker_(worker), events_(std::move(events)) {}

  /// As a client, or as the coordinator itself.
  void begin(const Coordination& coordination);
  /// From now on, it rejoins as this member.
  void become(const Member& member);
  /// Remembers whom to ask for the coordinator's successor.
  void note_members(const std::vector<Member>& members);

  NodeId coordinator() const { return coordinator_; }
  Coordination coordination();
  /// The term and the session under which it is attached, if it is.
  std::optional<std::pair<Term, std::uint64_t>> attachment();
  /// Waits until it is attached. Throws if that takes longer than the timeout, or can never be.
  void await_attachment(Observer& observer);

  void hold(FrameId frame);
  void release(FrameId frame);

  /// Turns to the coordinator that another node names, if that is a successor.
  void follow(const Coordination& named);
  void on_coordinator_lost(Parting parting, const std::string& reason);
  void on_tick();

 private:
  enum class Phase : std::uint8_t { attached, searching, joining, ended };

  bool is_attached() REQUIRES(mutex_);
  void adopt(const Coordination& coordination) REQUIRES(mutex_);
  void detach(const std::string& reason);
  void end(const std::string& reason);
  void search(const Coordination& known);
  void ask_for_coordinator(NodeId node, bool is_at_its_address);
  void rejoin();

  Messenger& messenger_;
  Worker& worker_;
  const Events events_;
  std::atomic<NodeId> coordinator_ = 0;
  Mutex mutex_;
  ConditionVariable changed_;
  Coordination coordination_ GUARDED_BY(mutex_);
  std::optional<Member> member_ GUARDED_BY(mutex_);
  Phase phase_ GUARDED_BY(mutex_) = Phase::attached;
  std::uint64_t session_ GUARDED_BY(mutex_) = 0;
  /// Why it is not attached.
  std::string reason_ GUARDED_BY(mutex_);
  std::uint64_t searches_ GUARDED_BY(mutex_) = 0;
  /// How many of them found no one at the coordinator's address.
  std::uint64_t closed_searches_ GUARDED_BY(mutex_) = 0;
  /// Held while a change of the handles is sent, so that the coordinator sees the changes in their order.
  Mutex handles_mutex_;
  std::map<FrameId, std::uint64_t> handles_ GUARDED_BY(handles_mutex_);
};

}  // namespace cleave::core
