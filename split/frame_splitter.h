#pragma once

#include "mrtask/runtime/job.h"
#include "split/plan.h"
#include "split/row_stream.h"

namespace cleave::core {

/// What one source chunk gives one part.
struct Slice {
  std::uint64_t chunk = 0;
  /// Its place among the slices of that chunk.
  std::uint32_t index = 0;
  std::uint32_t part = 0;
  std::uint64_t rows = 0;
};

/// For each part, its chunks, each a list of slices. Slices are joined until a chunk has `fewest_rows`.
using PartLayouts = std::vector<std::vector<std::vector<Slice>>>;
PartLayouts lay_out_parts(std::span<const Slice> slices, std::size_t parts, std::uint64_t fewest_rows);

/// The FrameSplitter: builds a frame for each part of the plan, ready to be committed.
///
/// A chunk that lies wholly inside a part is shared. The others are cut on the node that holds them, and small
/// slices are joined. A part's layout depends only on the source's layout and the plan. The plan cannot be used
/// again, since the numbers of its keys are freed on the way.
std::vector<FrameInfo> split_frame(Job& job, const RowSource& source, const Plan& plan);

}  // namespace cleave::core
