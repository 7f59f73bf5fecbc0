#pragma once

// The algorithms of LDBC Graphalytics, as vertex programs.

#include "iterate/graph/supersteps.h"

namespace cleave::core {

enum class GraphAlgorithm : std::uint8_t { bfs, sssp, pagerank, components, labels };

struct GraphSpec {
  GraphAlgorithm algorithm = GraphAlgorithm::bfs;
  std::string source{};
  double damping = 0.85;
  std::uint64_t iterations = 0;
  SuperstepOptions options{};
};

SuperstepsResult run_graph_algorithm(Job& job, GraphFrames graph, GraphSpec spec);

}  // namespace cleave::core
