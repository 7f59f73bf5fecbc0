#pragma once

#include "base/mutex.h"
#include "mrtask/store/catalog.h"
#include "net/messenger.h"

namespace cleave::core {

/// The part of the first node that owns the members, the catalog and the list of jobs. Thread-safe; no call blocks.
class Coordinator {
 public:
  Coordinator(Messenger& messenger, Member self, unsigned copies, std::function<void(const std::string&)> log);

  void serve(NodeId caller, Method method, const Message& request, const Reply& reply);
  /// A client's jobs and handles go. A member's jobs are aborted, and its chunks' copies take over.
  void on_lost(NodeId node, const std::string& reason);

 private:
  struct RunningJob {
    NodeId driver = 0;
    JobStatus status;
    std::vector<Catalog::Pin> pins;
    /// The members that may work on it.
    std::set<NodeId> nodes;
  };

  Message answer(NodeId caller, Method method, const Message& request) REQUIRES(mutex_);
  JobStart begin_job(NodeId driver, const JobRequest& request) REQUIRES(mutex_);
  void commit(NodeId driver, Commit commit, const Reply& reply) REQUIRES(mutex_);
  void finish_commit(NodeId driver, const Commit& commit, std::vector<Catalog::Pin> pins,
                     const std::vector<Outcome>& handed, const Reply& reply);
  void list_nodes(const Reply& reply) REQUIRES(mutex_);
  void stop_cluster(const Reply& reply) REQUIRES(mutex_);
  Relocations relocations_for(NodeId node) REQUIRES(mutex_);
  bool is_member(NodeId node) const REQUIRES(mutex_) { return std::ranges::count(members_, node, &Member::id) > 0; }
  unsigned wanted_copies() const REQUIRES(mutex_);
  std::vector<std::pair<NodeId, Message>> calls_to_members() const REQUIRES(mutex_);

  Messenger& messenger_;
  const unsigned copies_;
  const std::function<void(const std::string&)> log_;
  /// Recursive, since a call to this node is answered on the calling thread.
  RecursiveMutex mutex_;
  /// This node comes first.
  std::vector<Member> members_ GUARDED_BY(mutex_);
  /// Counts the changes of the members.
  std::uint64_t epoch_ GUARDED_BY(mutex_) = 1;
  Catalog catalog_ GUARDED_BY(mutex_);
  std::map<JobId, RunningJob> jobs_ GUARDED_BY(mutex_);
  JobId last_job_ GUARDED_BY(mutex_) = 0;
};

}  // namespace cleave::core
