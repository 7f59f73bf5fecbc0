#pragma once

#include <cstdint>
#include <optional>

#include "iterate/graph/shards.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

struct GraphFrames {
  FrameInfo edges;
  std::optional<FrameInfo> vertices{};
  /// Each edge also leads back.
  bool undirected = false;
  /// The frames belong to the job, which needs them no more once they are dealt.
  bool consume = false;
};

/// Whether some id column is not of integers. Throws if one is missing, or cannot hold ids.
bool has_text_ids(const GraphFrames& graph);

/// Deals the rows to the shards, which build their share and leave their first parcels in `parcels`.
/// With `fingerprint`, returns a hash of the rows that does not depend on their chunks.
std::uint64_t load_graph(Job& job, const GraphFrames& graph, const Shards& shards, const ErasedProgram::Parts& program,
                         SetId parcels, bool fingerprint);

}  // namespace cleave::core
