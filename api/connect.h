#pragma once

#include "base/options.h"
#include "mrtask/cluster/worker.h"
#include "mrtask/runtime/observer.h"

namespace cleave::core {

class Node;

void declare_worker(OptionSet& options, WorkerOptions& worker);

/// Where requests are to run: in this process, on a cluster, or on daemons that are started for them.
struct ClusterOptions {
  void declare(OptionSet& options);
  /// The names of its options.
  static const std::vector<std::string>& names();

  WorkerOptions worker{};
  std::optional<std::string> address{};
  std::optional<std::string> rendezvous{};
  std::optional<std::uint64_t> wait_nodes{};
  std::uint64_t wait_seconds = 60;
  std::optional<std::string> secret_file{};
  unsigned local_nodes = 0;
  unsigned copies = 1;
  std::vector<std::string> plugins{};
  /// Local nodes log to this process's standard error.
  bool shows_logs = false;
};

/// This process's node: embedded, or a client.
std::shared_ptr<Node> start_node(const ClusterOptions& options, Observer& observer);
std::shared_ptr<Node> start_node(std::span<const Option> options, Observer& observer);

/// Where the program cleaved is installed. Throws if it is not.
std::string daemon_path();

/// Calls `attempt` until it succeeds, or returns false once the time is up. Throws if the observer interrupts.
bool keep_trying(std::chrono::seconds patience, Observer& observer, const std::function<bool()>& attempt);

}  // namespace cleave::core
