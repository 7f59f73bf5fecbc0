#pragma once

#include "base/mutex.h"
#include "mrtask/cluster/membership.h"
#include "mrtask/cluster/node.h"
#include "mrtask/cluster/state_keeper.h"
#include "mrtask/store/catalog.h"

namespace cleave::core {

/// The part of the first node that owns the members, the catalog and the list of jobs. With a state, it gives no answer
/// before the changes that it has made so far are saved. Thread-safe; only the constructor blocks.
class Coordinator {
 public:
  struct Events {
    std::function<void(const std::string&)> log;
    /// It has been replaced, or cannot save its state, and does nothing more.
    std::function<void(const std::string& reason)> on_halted;
  };

  Coordinator(Messenger& messenger, Member self, const CoordinatorOptions& options, Events events,
              Scheduler* scheduler);
  ~Coordinator();

  Coordination coordination();
  /// Tells the nodes that are away who coordinates now.
  void call_members_back();
  void serve(NodeId caller, Method method, const Message& request, const Reply& reply);
  /// A client's jobs go, and its handles unless it may come back. A member's jobs are aborted, and its chunks' copies
  /// take over.
  void on_lost(NodeId node, Parting parting, const std::string& reason);
  void on_tick();

 private:
  struct RunningJob {
    NodeId driver = 0;
    JobStatus status;
    std::vector<Catalog::Pin> pins;
    /// The members that may work on it.
    std::set<NodeId> nodes;
  };
  struct Awaited {
    Member member;
    std::uint64_t ticks_left = 0;
  };
  struct HeldCall {
    NodeId caller = 0;
    Method method{};
    Message request;
    Reply reply;
  };

  // Frames and jobs, in coordinator.cpp.
  void dispatch(NodeId caller, Method method, const Message& request, const Reply& reply) REQUIRES(mutex_);
  Message answer(NodeId caller, Method method, const Message& request) REQUIRES(mutex_);
  JobStart begin_job(NodeId driver, const JobRequest& request) REQUIRES(mutex_);
  void cancel_job(JobId id) REQUIRES(mutex_);
  void commit(NodeId driver, Commit commit, const Reply& reply) REQUIRES(mutex_);
  void finish_commit(NodeId driver, const Commit& commit, std::vector<Catalog::Pin> pins,
                     const std::vector<Outcome>& handed, const Reply& reply);
  void list_nodes(const Reply& reply) REQUIRES(mutex_);
  void stop_cluster(const Reply& reply) REQUIRES(mutex_);
  Relocations relocations_for(NodeId node) REQUIRES(mutex_);
  std::vector<FrameId> short_of_copies() const REQUIRES(mutex_);
  unsigned wanted_copies() const REQUIRES(mutex_);
  std::vector<std::pair<NodeId, Message>> calls_to_members() const REQUIRES(mutex_);

  // Nodes that come and go, and the state, in coordinator_members.cpp.
  void take_over(StateStore& store) REQUIRES(mutex_);
  ClusterState state() const REQUIRES(mutex_);
  void halt(const std::string& reason) REQUIRES(mutex_);
  void note_change() REQUIRES(mutex_);
  /// Calls `then` once all changes so far are saved, and never if they cannot be.
  void when_saved(std::function<void()> then) REQUIRES(mutex_);
  Reply once_saved(NodeId caller, Reply reply);
  void join(NodeId caller, const Arrival& arrival, const Reply& reply) REQUIRES(mutex_);
  void admit(const Member& member, const std::vector<SetId>& sets) REQUIRES(mutex_);
  void report_silence(NodeId reporter, NodeId node) REQUIRES(mutex_);
  void remove_member(NodeId node, Parting parting, const std::string& reason) REQUIRES(mutex_);
  void stop_awaiting(NodeId node) REQUIRES(mutex_);
  bool is_member(NodeId node) const REQUIRES(mutex_) { return std::ranges::count(members_, node, &Member::id) > 0; }
  std::uint64_t ticks_of_timeout() const { return timeout_ / Messenger::heartbeat_interval; }

  Messenger& messenger_;
  const unsigned copies_;
  const std::chrono::seconds timeout_;
  const Events events_;
  /// It frees no chunk and answers no other node any more.
  std::atomic<bool> is_halted_ = false;
  /// Recursive, since a call to this node is answered on the calling thread.
  RecursiveMutex mutex_;
  std::uint64_t cluster_ GUARDED_BY(mutex_);
  Term term_ GUARDED_BY(mutex_);
  /// This node comes first.
  std::vector<Member> members_ GUARDED_BY(mutex_);
  /// Counts the changes of the members.
  std::uint64_t epoch_ GUARDED_BY(mutex_) = 1;
  Catalog catalog_ GUARDED_BY(mutex_);
  std::map<JobId, RunningJob> jobs_ GUARDED_BY(mutex_);
  JobId last_job_ GUARDED_BY(mutex_) = 0;
  JobId job_limit_ GUARDED_BY(mutex_) = 0;
  /// The nodes that are about to rejoin. Until they have, calls are held, or their frames would seem lost.
  std::map<NodeId, Awaited> awaited_ GUARDED_BY(mutex_);
  std::vector<HeldCall> held_ GUARDED_BY(mutex_);
  /// Those, and all other nodes that may come back. They may know only an earlier coordinator, so they are called.
  std::map<NodeId, Awaited> absent_members_ GUARDED_BY(mutex_);
  /// The clients whose handles are kept for so many more ticks, since they may come back.
  std::map<NodeId, std::uint64_t> absent_clients_ GUARDED_BY(mutex_);
  /// For a node that was given up on another's report, that other. It rejoins only if the two can reach each other.
  std::map<NodeId, NodeId> reporters_ GUARDED_BY(mutex_);
  std::uint64_t ticks_ GUARDED_BY(mutex_) = 0;
  bool is_stopping_ GUARDED_BY(mutex_) = false;
  /// Null without a state. Set once by the constructor, and last, so that a save ends before the rest goes.
  std::unique_ptr<StateKeeper> keeper_;
};

}  // namespace cleave::core
