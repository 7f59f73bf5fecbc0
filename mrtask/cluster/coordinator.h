#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>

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

  Message answer(NodeId caller, Method method, const Message& request);
  JobStart begin_job(NodeId driver, const JobRequest& request);
  void commit(NodeId driver, Commit commit, const Reply& reply);
  void finish_commit(NodeId driver, const Commit& commit, std::vector<Catalog::Pin> pins,
                     const std::vector<Outcome>& handed, const Reply& reply);
  void list_nodes(const Reply& reply);
  void stop_cluster(const Reply& reply);
  Chores chores_of(NodeId node);
  unsigned wanted_copies() const;
  std::vector<std::pair<NodeId, Message>> calls_to_members() const;

  Messenger& messenger_;
  unsigned copies_;
  std::function<void(const std::string&)> log_;
  /// Recursive, since a call to this node is answered on the spot.
  std::recursive_mutex mutex_;
  std::vector<Member> members_;
  /// Counts the changes of the members.
  std::uint64_t epoch_ = 1;
  Catalog catalog_;
  std::map<JobId, RunningJob> jobs_;
  JobId last_job_ = 0;
};

}  // namespace cleave::core
