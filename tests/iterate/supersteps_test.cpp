#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "cleave/cleave.h"
#include "tests/support/frames.h"

namespace cleave::core {

namespace {

struct Longest {
  std::string operator()(const std::string& a, const std::string& b) const { return b.size() > a.size() ? b : a; }
};

/// Uses all that a program can have, without a combiner and with text ids.
struct Gossip {
  using Value = std::string;
  using Message = std::string;
  using Edge = std::string;
  struct Context {
    std::int64_t computed = 0;
  };
  static constexpr Aggregator<std::int64_t> work{"work"};
  static constexpr Aggregator<std::string, Longest> longest{"longest"};

  std::string greeting;
  std::vector<std::string> log{};

  static std::string read_edge(const Rows& rows, std::size_t row) { return std::string(rows.texts("by")[row]); }
  static std::string read_vertex(const Rows& rows, std::size_t row) { return std::string(rows.texts("says")[row]); }
  static void after_step(Context& context, Superstep& step) { step.aggregate(work, context.computed); }

  void compute(Vertex<Gossip>& vertex) const {
    ++vertex.context().computed;
    std::vector<std::string> heard(vertex.messages().begin(), vertex.messages().end());
    std::ranges::sort(heard);
    for (const std::string& message : heard) vertex.value() += message;
    for (std::size_t edge = 0; edge < vertex.edges() && vertex.step().number() == 0; ++edge)
      vertex.send_along(edge, "/" + vertex.edge(edge));
    if (!heard.empty()) vertex.value() += greeting;
    vertex.step().aggregate(longest, vertex.value());
    vertex.vote_to_halt();
  }

  void master(Master& master) {
    log.push_back(
        cat(master.vertices(), " ", master.edges(), " ", master.aggregated(work), " ", master.aggregated(longest)));
    greeting = "!";
  }
  void serialize(auto& archive) { archive(greeting, log); }
};
CLEAVE_VERTEX_PROGRAM(Gossip, "test.gossip");

/// Each vertex makes seeded changes to the graph. Its value is a digest of what it has seen.
struct Change {
  Change(std::int64_t id, std::uint64_t superstep) : random(draw(id, superstep)) {}

  std::int64_t id() { return static_cast<std::int64_t>(random.next_below(60)); }
  bool happens(std::uint64_t percent) { return random.next_below(100) < percent; }

  Random random;
};

constexpr std::uint64_t mutating_steps = 40;

struct Mutate {
  using Value = std::int64_t;
  using Message = std::int64_t;
  using Edge = std::int64_t;

  static inline std::uint64_t stop_at = UINT64_MAX;

  static void compute(Vertex<Mutate>& vertex) {
    const std::int64_t id = std::get<std::int64_t>(vertex.id());
    for (const std::int64_t message : vertex.messages()) vertex.value() += message;
    if (vertex.step().number() >= mutating_steps) return vertex.vote_to_halt();
    Change change(id, vertex.step().number());
    while (change.happens(70)) vertex.add_edge(change.id(), id);
    for (std::size_t edge = vertex.edges(); edge-- > 0;) {
      vertex.send_along(edge, vertex.edge(edge) + 1);
      if ((std::get<std::int64_t>(vertex.target(edge)) + vertex.step().number()) % 23 == 0) vertex.remove_edge(edge);
    }
    if (change.happens(3)) vertex.remove_vertex(change.id());
    if (change.happens(10)) vertex.add_vertex(change.id(), 1000);
    if (change.happens(10)) vertex.send(change.id(), 7);
    if (change.happens(30)) vertex.vote_to_halt();
  }
  static void combine(Message& into, Message other) { into += other; }
  static void master(Master& master) {
    if (master.number() == stop_at) throw std::runtime_error("the power fails");
  }
};
CLEAVE_VERTEX_PROGRAM(Mutate, "test.mutate");

std::vector<std::string> mutate_naively() {
  struct Plain {
    std::int64_t value = 0;
    std::vector<std::pair<std::int64_t, std::int64_t>> edges{};
    bool awake = true;
  };
  std::map<std::int64_t, Plain> graph{{1, {0, {{2, 0}}}}, {2, {}}, {3, {0, {{1, 0}}}}};
  std::set<std::int64_t> removed;
  for (std::uint64_t step = 0; step < mutating_steps; ++step) {
    std::map<std::int64_t, std::int64_t> mail;
    std::set<std::int64_t> removals;
    std::set<std::int64_t> additions;
    for (auto& [id, vertex] : graph) {
      if (!vertex.awake) continue;
      Change change(id, step);
      while (change.happens(70)) vertex.edges.emplace_back(change.id(), id);
      for (const auto& [target, value] : vertex.edges) mail[target] += value + 1;
      std::erase_if(vertex.edges, [&](const auto& edge) { return (edge.first + step) % 23 == 0; });
      if (change.happens(3)) removals.insert(change.id());
      if (change.happens(10)) additions.insert(change.id());
      if (change.happens(10)) mail[change.id()] += 7;
      vertex.awake = !change.happens(30);
    }
    for (const std::int64_t id : removals) graph.erase(*removed.insert(id).first);
    for (const std::int64_t id : additions) removed.erase(graph.try_emplace(id, Plain{1000}).first->first);
    for (const auto& [id, sum] : mail) {
      if (!removed.contains(id)) graph[id] = {graph[id].value + sum, graph[id].edges, true};
    }
  }
  std::vector<std::string> lines{"vertex,value"};
  for (const auto& [id, vertex] : graph) lines.push_back(cat(id, ",", vertex.value));
  return lines;
}

struct Endless {
  using Value = double;
  using Message = double;

  std::int64_t culprit = -1;
  std::uint64_t last = UINT64_MAX;

  void compute(Vertex<Endless>& vertex) const {
    if (vertex.id() == VertexId(culprit) && vertex.step().number() == 2) throw std::out_of_range("too far");
    ++vertex.value();
    vertex.send(std::int64_t{100} + static_cast<std::int64_t>(std::min<std::uint64_t>(vertex.step().number(), 5)), 1);
  }
  void master(Master& master) const {
    if (master.number() == last) master.stop();
  }
  void serialize(auto& archive) { archive(culprit, last); }
};
CLEAVE_VERTEX_PROGRAM(Endless, "test.endless");

using Lines = std::vector<std::string>;

}  // namespace

TEST_CASE("a program has typed edges and values, aggregators, contexts and a master") {
  const Cluster cluster = Cluster::embedded();
  const Graph graph{frame_of_text(cluster, "from,to,by\nann,bob,mail\ncat,bob,foot\nbob,ann,air\n"),
                    frame_of_text(cluster, "name,says\nann,hi\ndan,alone\n")};
  const auto result = start_supersteps(Gossip{"?"}, graph).get();
  CHECK(lines_of(result.vertices) == Lines{"vertex,value", "ann,hi/air!", "bob,/foot/mail!", "cat,\"\"", "dan,alone"});
  CHECK(result.program.log == Lines{"4 3 4 alone", "4 3 6 /foot/mail!"});
  CHECK(result.supersteps == 2);
  CHECK(lines_of(start_supersteps(Gossip{}, graph, Option{"undirected"}).get().vertices)[3] == "cat,/foot!");
}

TEST_CASE("vertices and edges come and go as in a naive model, also across a checkpoint") {
  const Lines expected = mutate_naively();
  REQUIRE(expected.size() > 30);
  for (const char* shards : {"1", "3", "16"}) {
    const Cluster cluster = Cluster::embedded(Option{"threads", shards});
    const Graph graph{frame_of_text(cluster, "a,b\n1,2\n3,1\n")};
    CHECK(lines_of(start_supersteps(Mutate{}, graph, Option{"shards", shards}).get().vertices) == expected);

    const ScratchFolder folder;
    const auto start = [&] {
      return start_supersteps(Mutate{}, graph, Option{"shards", shards}, Option{"checkpoint", folder.path},
                              Option{"checkpoint-every", "7"});
    };
    Mutate::stop_at = 25;
    CHECK(error_of([&] { start().get(); }) == "the power fails");
    Mutate::stop_at = 20;  // A job that resumes does not come by here again.
    CHECK(lines_of(start().get().vertices) == expected);
    Mutate::stop_at = UINT64_MAX;
  }
}

TEST_CASE("a job ends by its master, an exception or cancelling, and leaves nothing") {
  const Cluster cluster = Cluster::embedded();
  const Graph graph{frame_of_text(cluster, "a,b\n1,2\n")};
  const std::uint64_t before = usage_of(cluster).memory_used;
  CHECK(lines_of(start_supersteps(Endless{.last = 1}, graph).get().vertices) ==
        Lines{"vertex,value", "1,2", "2,2", "100,1"});
  CHECK(error_of([&] { start_supersteps(Endless{.culprit = 2}, graph).get(); }) == "vertex 2, superstep 2: too far");
  auto endless = start_supersteps(Endless{}, graph);
  endless.cancel();
  CHECK(error_of([&] { endless.get(); }) == "interrupted");
  CHECK(usage_of(cluster).memory_used == before);
  CHECK(error_of([&] {
          start_supersteps(Endless{}, {frame_of_text(cluster, "from,to\na,b\n")}).get();
        }).ends_with("the graph's ids are texts, but 100 is not"));
}

}  // namespace cleave::core
