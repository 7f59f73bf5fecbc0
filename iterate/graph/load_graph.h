#pragma once

#include "iterate/graph/shards.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

struct GraphFrames {
  FrameInfo edges;
  std::optional<FrameInfo> vertices{};
  /// Each edge also leads back.
  bool undirected = false;
  /// The frames belong to the job, which needs them no more once the shards have their rows.
  bool consume = false;
};

/// Whether some id column is not of integers. Throws if one is missing, or cannot hold ids.
bool has_text_ids(const GraphFrames& graph);

/// Partitions the rows among the shards. Each builds its subgraph, and stores its first messages in the set `batches`.
/// With `fingerprint`, returns a hash of the rows that does not depend on their chunks.
std::uint64_t load_graph(Job& job, const GraphFrames& graph, const Shards& shards, const ErasedProgram::Parts& program,
                         SetId batches, bool fingerprint);

}  // namespace cleave::core
