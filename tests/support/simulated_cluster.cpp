#include "tests/support/simulated_cluster.h"

#include <cstdio>

#include "api/access.h"
#include "base/text.h"
#include "io/state_folder.h"
#include "mrtask/store/placement.h"
#include "tests/support/frames.h"
#include "tests/support/simulated_disk.h"

namespace cleave::core {

using namespace std::chrono_literals;

SimulatedCluster::SimulatedCluster(const Options& options) : simulator(options.seed), options_(options) {
  SimulatedDisk::get().reset();
  client = start("the client");
  simulator.run_as(*client.process);
  const std::string first = new_address();
  start_coordinator(first);
  for (std::size_t i = 0; i < options.workers; ++i) {
    const Host& worker = workers.emplace_back(start(new_address()));
    if (!worker.node->connect(first)) fail("a worker cannot connect");
    worker.node->join(worker.process->address());
  }
  if (!client.node->connect(first)) fail("the client cannot connect");
}

SimulatedCluster::~SimulatedCluster() { simulator.end(); }

Cluster SimulatedCluster::cluster() const { return Access::cluster(client.node); }

std::string SimulatedCluster::new_address() { return cat("127.0.0.1:", ++ports_); }

SimulatedCluster::Host SimulatedCluster::start(const std::string& address) {
  Simulator::Process& process = simulator.add_process(address);
  const WorkerOptions options{1, std::uint64_t{options_.spills ? 32U : 4096U} << 20, "", &process};
  const auto log = [this, address](const std::string& text) { say(address, text); };
  return {&process, std::make_shared<Node>(options, process.transport(), log)};
}

void SimulatedCluster::start_coordinator(const std::string& address) {
  const Host& host = coordinators.emplace_back(start(address));
  host.process->start_thread([this, &host] {
    std::string reason = error_of([&] { serve(host); });
    if (const auto ending = host.node->ending()) reason = ending->reason;
    if (simulator.is_over()) return;
    say(host.process->address(), "exits: " + reason);
    host.node->messenger().stop();
    host.process->kill(false);
  });
}

void SimulatedCluster::serve(const Host& host) const {
  const auto state = options_.has_state ? open_state_folder("disk://root/state") : nullptr;
  host.node->coordinate(host.process->address(), {options_.copies, timeout, state});
  Observer nobody;
  for (host.process->sleep(1s); !simulator.is_over() && !host.node->ending(); host.process->sleep(1s))
    error_of([&] { run_relocations(host.node, nobody); });
}

bool SimulatedCluster::eventually(std::chrono::seconds patience, const std::function<bool()>& condition) const {
  const TimePoint deadline = client.process->now() + patience;
  while (!condition()) {
    if (client.process->now() >= deadline) return false;
    client.process->sleep(500ms);
  }
  return true;
}

void SimulatedCluster::say(const std::string& who, const std::string& text) const {
  if (!options_.is_verbose || simulator.is_over()) return;
  const std::chrono::duration<double> time = client.process->now().time_since_epoch();
  std::printf("%8.4f  %s: %s\n", time.count(), who.c_str(), spelled(text).c_str());
}

}  // namespace cleave::core
