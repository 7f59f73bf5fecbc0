#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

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

  /// `log` hears of nodes that come and go.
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

  /// `on_abort` hears why a job that this process drives must stop, until forget_job().
  void watch_job(JobId job, std::function<void(const Error&)> on_abort);
  void forget_job(JobId job);

 private:
  void serve(NodeId caller, Method method, const Message& request, const Reply& reply);
  void on_lost(NodeId node, const std::string& reason);
  void end(Ending ending);

  Messenger messenger_;
  Worker worker_;
  Log log_;
  std::mutex mutex_;
  std::atomic<NodeId> coordinator_id_ = 0;
  std::string coordinator_address_;
  std::optional<Ending> ending_;
  std::map<JobId, std::function<void(const Error&)>> driven_;
  std::unique_ptr<Coordinator> coordinator_;
};

}  // namespace cleave::core
