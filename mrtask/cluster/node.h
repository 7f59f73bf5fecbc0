#pragma once

#include "base/mutex.h"
#include "mrtask/cluster/coordinator.h"
#include "mrtask/cluster/worker.h"
#include "net/messenger.h"

namespace cleave::core {

/// One process's place in a cluster: a coordinator, a member, or a client. Embedded, it is the whole cluster.
/// Thread-safe once it has been given its role.
class Node {
 public:
  /// Why the cluster is over for this process.
  struct Ending {
    /// It was told to stop.
    bool orderly = false;
    std::string reason;
  };
  using Log = std::function<void(const std::string&)>;

  /// `log` is called when a node joins or leaves.
  explicit Node(const WorkerOptions& options, std::unique_ptr<Transport> transport = nullptr, Log log = nullptr);
  ~Node();

  /// Starts a cluster whose frames have `copies` copies.
  void coordinate(const std::string& address, unsigned copies);
  /// Becomes a client of the cluster that any of its nodes' addresses leads to. False if no one answers there.
  bool connect(const std::string& address);
  /// After connect(): becomes a member, which others reach at `address`.
  void join(const std::string& address);

  NodeId id() const { return messenger_.id(); }
  NodeId coordinator() const { return coordinator_id_; }
  Messenger& messenger() { return messenger_; }
  unsigned threads() const { return worker_.threads(); }
  Executor& executor() { return worker_.executor(); }
  std::optional<Ending> ending();

  /// Makes a call and waits for it. Throws its error, and throws at once on a worker thread.
  Message ask(NodeId node, Method method, Message request);
  /// Likewise, and throws the ending if the coordinator is gone.
  Message ask_coordinator(Method method, Message request = {});

  /// Until forget_job(), `on_abort` is called with the reason if a job that this process drives must stop.
  void watch_job(JobId job, std::function<void(const Error&)> on_abort);
  void forget_job(JobId job);

 private:
  void serve(NodeId caller, Method method, const Message& request, const Reply& reply);
  void on_lost(NodeId node, const std::string& reason);
  void end(Ending ending);
  Member first_member();

  Messenger messenger_;
  Worker worker_;
  const Log log_;
  /// Set once, before `coordinator_id_` publishes it to the other threads.
  std::unique_ptr<Coordinator> coordinator_;
  std::atomic<NodeId> coordinator_id_ = 0;
  Mutex mutex_;
  std::string coordinator_address_ GUARDED_BY(mutex_);
  std::optional<Ending> ending_ GUARDED_BY(mutex_);
  /// For each job that this process drives, the function that aborts it.
  std::map<JobId, std::function<void(const Error&)>> driven_ GUARDED_BY(mutex_);
};

}  // namespace cleave::core
