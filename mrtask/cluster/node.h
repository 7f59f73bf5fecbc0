#pragma once

#include "base/mutex.h"
#include "mrtask/cluster/worker.h"
#include "mrtask/runtime/observer.h"
#include "net/messenger.h"

namespace cleave::core {

class Coordinator;
class Membership;
class StateStore;

struct CoordinatorOptions {
  /// Of each chunk.
  unsigned copies = 1;
  /// How long a node may be silent, and how long a call waits for a coordinator that is away.
  std::chrono::seconds timeout = Messenger::default_timeout;
  /// With one, the coordinator takes over the cluster that is stored there, and another can take over from it.
  std::shared_ptr<StateStore> state{};
};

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

  /// Starts a cluster, or takes one over. Throws if the state cannot be read or written, or its coordinator still runs.
  void coordinate(const std::string& address, const CoordinatorOptions& options = {});
  /// Becomes a client of the cluster that any of its nodes' addresses leads to. False if no one answers there.
  bool connect(const std::string& address);
  /// After connect(): becomes a member, which others reach at `address`.
  void join(const std::string& address);

  NodeId id() const { return messenger_.id(); }
  /// 0 until it has a role.
  NodeId coordinator() const;
  Messenger& messenger() { return messenger_; }
  const Clock& clock() const { return messenger_.clock(); }
  Membership& membership() { return *membership_; }
  unsigned threads() const { return worker_.threads(); }
  Executor& executor() { return worker_.executor(); }
  std::optional<Ending> ending();

  /// Makes a call and waits for it. Throws its error, and throws at once on a worker thread.
  Message ask(NodeId node, Method method, Message request);
  /// Likewise. If the coordinator is lost, it waits for it or its successor and asks again, unless the call must not be
  /// made twice. Throws the ending if there will be none.
  Message ask_coordinator(Method method, const Message& request = {}, Observer* observer = nullptr);

  /// Until forget_job(), `on_abort` is called with the reason if a job that this process drives must stop.
  void watch_job(JobId job, std::function<void(const Error&)> on_abort);
  void forget_job(JobId job);

 private:
  void serve(NodeId caller, Method method, const Message& request, const Reply& reply);
  void obey(Method method, const Message& request, const Reply& reply);
  void on_lost(NodeId node, Parting parting, const std::string& reason);
  void on_tick();
  void abort_jobs(const Error& reason);
  void end(Ending ending);
  bool coordinates() const { return coordinator() == id(); }

  Messenger messenger_;
  Worker worker_;
  const Log log_;
  Scheduler* const scheduler_;
  Mutex mutex_;
  std::optional<Ending> ending_ GUARDED_BY(mutex_);
  /// For each job that this process drives, the function that aborts it.
  std::map<JobId, std::function<void(const Error&)>> driven_ GUARDED_BY(mutex_);
  const std::unique_ptr<Membership> membership_;
  /// Set once, before the membership publishes it to the other threads.
  std::unique_ptr<Coordinator> coordinator_;
};

}  // namespace cleave::core
