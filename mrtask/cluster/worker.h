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
  /// Stands in for the system's threads and clock, in a simulation.
  Scheduler* scheduler = nullptr;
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
  /// Those that were handed over to the catalog.
  std::vector<SetId> kept_sets();
  /// Waits for the tasks that have started.
  void drain() { executor_.drain(); }

 private:
  struct Running {
    NodeId driver = 0;
    std::shared_ptr<Work> work;
    /// Answered when the work has been destroyed, so that the driver knows that nothing is left.
    std::shared_ptr<Reply> on_gone;
    /// It was ended for the loss of a node, so its driver may start it again, whatever its task now fails with.
    std::shared_ptr<std::atomic<bool>> is_abandoned;
  };
  /// A driver's abandoned jobs that still hold something, such as the lock on a folder, and the tasks that wait for
  /// them.
  struct Clearing {
    std::size_t jobs = 0;
    std::vector<std::pair<Message, Reply>> runs;
  };

  void run(NodeId driver, const Message& request, const Reply& reply);
  void fetch(const Message& request, const Reply& reply);
  void hand_over(const JobSets& sets);
  void drop_set(SetId set);
  void end_work(JobId job, const Reply& reply);
  void finish_clearing(NodeId driver);
  std::shared_ptr<Work> find(JobId job);
  /// Removes a job from the table. The caller destroys it, without the lock.
  std::map<JobId, Running>::node_type extract(JobId job);

  Messenger& messenger_;
  NodeResources resources_;
  Mutex mutex_;
  std::map<JobId, Running> jobs_ GUARDED_BY(mutex_);
  std::map<NodeId, Clearing> clearing_ GUARDED_BY(mutex_);
  std::set<SetId> kept_sets_ GUARDED_BY(mutex_);
  Executor executor_;
};

}  // namespace cleave::core
