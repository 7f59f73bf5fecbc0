#pragma once

#include "iterate/graph/load_graph.h"

namespace cleave::core {

struct SuperstepOptions {
  /// With 0, it follows from the number of edges. It never depends on the nodes, so neither does the result.
  std::uint64_t shards = 0;
  std::string checkpoint_folder{};
  std::uint64_t checkpoint_every = 10;
  /// For the progress, where it is known.
  std::uint64_t expected_supersteps = 0;
};

struct SuperstepsResult {
  FrameInfo vertices;
  std::string fields;
  std::uint64_t supersteps = 0;
};

/// Runs a vertex program until all vertices have halted and no message is left, or its master stops it.
SuperstepsResult run_supersteps(Job& job, const UserTaskCall& call, const GraphFrames& graph,
                                const SuperstepOptions& options);

}  // namespace cleave::core
