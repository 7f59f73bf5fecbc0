#pragma once

#include <cleave/cleave.h>

#include <algorithm>
#include <cstdint>

/// A vertex program: each vertex learns the largest id from which it can be reached.
struct LargestReachable {
  using Value = std::int64_t;
  using Message = std::int64_t;
  static constexpr bool repeatable = true;
  static constexpr cleave::Aggregator<std::uint64_t> changed{"changed"};

  std::uint64_t changes = 0;

  static void compute(cleave::Vertex<LargestReachable>& vertex) {
    vertex.vote_to_halt();
    if (vertex.step().number() == 0) {
      vertex.value() = std::get<std::int64_t>(vertex.id());
    } else if (vertex.messages().front() > vertex.value()) {
      vertex.value() = vertex.messages().front();
      vertex.step().aggregate(changed, 1);
    } else {
      return;
    }
    vertex.send_along_all(vertex.value());
  }

  static void combine(Message& into, Message other) { into = std::max(into, other); }
  void master(cleave::Master& master) { changes += master.aggregated(changed); }
  void serialize(auto& archive) { archive(changes); }
};
CLEAVE_VERTEX_PROGRAM(LargestReachable, "example.largest_reachable");
