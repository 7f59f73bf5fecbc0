#include <doctest/doctest.h>

#include "api/access.h"
#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/cluster/node.h"
#include "tests/support/frames.h"
#include "tests/support/simulated_network.h"

namespace cleave::core {
namespace {

using PartRows = std::vector<std::vector<std::int64_t>>;

PartRows load_and_split(const Cluster& cluster) {
  const Frame frame = numbered_frame(cluster, even_layout(600, 70));
  PartRows rows;
  for (const Frame& part : split(frame, Ratios{"0.5,0.3"}, Stratified{{"row"}}, Shuffle{}))
    rows.push_back(rows_in(cluster, part));
  return rows;
}

/// Three members and a client. The first member coordinates.
struct Simulation {
  explicit Simulation(unsigned copies) {
    for (std::size_t i = 0; i < 4; ++i) {
      nodes.push_back(std::make_shared<Node>(WorkerOptions{.threads = 1}, network.attach(address(i))));
      if (i == 0) {
        nodes[0]->coordinate(address(0), copies);
        continue;
      }
      REQUIRE(nodes[i]->connect(address(0)));
      if (i < 3) nodes[i]->join(address(i));
    }
  }
  static std::string address(std::size_t node) { return cat("127.0.0.1:", node + 1); }
  Cluster client() const { return Access::cluster(nodes.back()); }

  SimulatedNetwork network;
  std::vector<std::shared_ptr<Node>> nodes;
};

}  // namespace

TEST_CASE("under any schedule of faults, a job ends in the right result or a clean error") {
  const PartRows expected = load_and_split(Cluster::embedded());
  std::map<std::string, int> endings;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const auto copies = static_cast<unsigned>(1 + random.next_below(2));
    SimulatedNetwork::Faults faults{seed, random.next_below(12), random.next_below(30), random.next_below(400)};
    const std::size_t victim = random.next_below(5);
    if (victim < 3) faults.deaths[Simulation::address(victim)] = random.next_below(160);
    const bool must_survive = victim >= 3 || (victim > 0 && copies == 2);

    Simulation simulation(copies);
    simulation.network.begin(faults);
    PartRows rows;
    const std::string error = error_of([&] { rows = load_and_split(simulation.client()); });
    CAPTURE(error);
    if (error.empty()) {
      CHECK(rows == expected);
    } else {
      CHECK_FALSE(must_survive);
      CHECK(error.find(Simulation::address(victim)) != std::string::npos);
    }
    ++endings[error.empty() ? (victim < 3 ? "survived" : "right") : "error"];
  }
  for (const char* ending : {"right", "survived", "error"}) CHECK(endings[ending] >= 20);
}

TEST_CASE("of two members that cannot reach each other, one goes, and jobs work again") {
  Simulation simulation(2);
  simulation.network.begin({.severed = {Simulation::address(1), Simulation::address(2)}});
  CHECK(load_and_split(simulation.client()) == load_and_split(Cluster::embedded()));
  CHECK(unpack<ClusterStatus>(simulation.nodes[3]->ask_coordinator(Method::list_nodes)).nodes.size() == 2);
}

}  // namespace cleave::core
