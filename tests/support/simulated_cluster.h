#pragma once

#include "cleave/cluster.h"
#include "mrtask/cluster/node.h"
#include "tests/support/simulator.h"

namespace cleave::core {

/// Real nodes in a simulator: a coordinator, workers, and a client, as which the calling thread runs.
class SimulatedCluster {
 public:
  struct Options {
    std::uint64_t seed = 0;
    std::size_t workers = 2;
    unsigned copies = 1;
    /// On the simulated disk.
    bool has_state = false;
    /// The nodes have so little memory that jobs spill.
    bool spills = false;
    /// Prints what the nodes log.
    bool is_verbose = false;
  };
  struct Host {
    Simulator::Process* process = nullptr;
    std::shared_ptr<Node> node;
  };

  static constexpr std::chrono::seconds timeout{5};

  explicit SimulatedCluster(const Options& options);
  ~SimulatedCluster();

  Cluster cluster() const;
  /// Starts a coordinator on the state, as cleaved does.
  void start_coordinator(const std::string& address);
  std::string new_address();
  /// Lets time pass until the condition holds. False if it does not in time.
  bool eventually(std::chrono::seconds patience, const std::function<bool()>& condition) const;
  void say(const std::string& who, const std::string& text) const;

  Simulator simulator;
  /// The last is the newest.
  std::deque<Host> coordinators;
  std::vector<Host> workers;
  Host client;

 private:
  Host start(const std::string& address);
  void serve(const Host& host) const;

  Options options_;
  unsigned ports_ = 0;
};

}  // namespace cleave::core
