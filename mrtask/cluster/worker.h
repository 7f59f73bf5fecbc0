#pragma once

#include "base/mutex.h"
#include "mrtask/cluster/protocol.h"
#include "mrtask/runtime/executor.h"
#include "mrtask/runtime/work.h"
#include "net/messenger.h"

namespace cleave::core {

/// Zero and empty mean the machine's own: all cores, 80% of its memory, and its folder for temporary files.
struct WorkerOptions {
  unsigned threads = 0;
  std::uint64_t memory = 0;
  std::string temp_dir{};
};

/// The part of every node that holds blocks and runs tasks. Thread-safe; no call blocks.
class Worker {
 public:
  Worker(Messenger& messenger, const WorkerOptions& options);

  unsigned threads() const { return resources_.threads; }
  Executor& executor() { return executor_; }

  void serve(NodeId caller, Method method, const Message& request, const Reply& reply);
  /// Cancels and forgets the jobs of a driver that is gone, or of all drivers.
  void end_jobs(std::optional<NodeId> driver);
  /// Waits for the tasks that have started.
  void drain() { executor_.drain(); }

 private:
  struct Running {
    NodeId driver = 0;
    std::shared_ptr<Work> work;
    /// Answered when the work has been destroyed, so that the driver knows that nothing is left.
    std::shared_ptr<Reply> on_gone;
  };

  void run(NodeId driver, const Message& request, const Reply& reply);
  void fetch(const Message& request, const Reply& reply);
  void hand_over(const JobSets& sets);
  void end_work(JobId job, const Reply& reply);
  std::shared_ptr<Work> find(JobId job);
  /// Removes a job from the table. The caller destroys it, without the lock.
  std::map<JobId, Running>::node_type extract(JobId job);

  Messenger& messenger_;
  NodeResources resources_;
  Mutex mutex_;
  std::map<JobId, Running> jobs_ GUARDED_BY(mutex_);
  Executor executor_;
};

}  // namespace cleave::core
