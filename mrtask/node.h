#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "mrtask/coordinator.h"
#include "mrtask/worker.h"
#include "net/messenger.h"

namespace cleave::core {

/// One process's place in a cluster. Embedded, it is the whole cluster. Thread-safe.
class Node {
 public:
  explicit Node(const WorkerOptions& options);
  ~Node();

  NodeId id() const { return messenger_.id(); }
  NodeId coordinator() const { return coordinator_id_; }
  Messenger& messenger() { return messenger_; }
  unsigned threads() const { return worker_.threads(); }

  /// Makes a call and waits for it. Throws its error, and throws at once on a worker thread.
  Message ask(NodeId node, Method method, Message request);
  Message ask_coordinator(Method method, Message request = {}) {
    return ask(coordinator(), method, std::move(request));
  }

  /// `on_abort` hears why a job that this process drives must stop, until forget_job().
  void watch_job(JobId job, std::function<void(const Error&)> on_abort);
  void forget_job(JobId job);

 private:
  void serve(NodeId caller, Method method, const Message& request, const Reply& reply);

  Messenger messenger_;
  Worker worker_;
  NodeId coordinator_id_;
  std::unique_ptr<Coordinator> coordinator_;
  std::mutex mutex_;
  std::map<JobId, std::function<void(const Error&)>> driven_;
};

}  // namespace cleave::core
