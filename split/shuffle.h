#pragma once

// A shuffle sends each row to the place that a seeded permutation gives its number, and the parts then take their rows
// in that order. Places are cut into segments that fit the cache. Each chunk leaves one fragment for each segment, in
// memory or spilled, and whoever reads a segment fetches its fragments.

#include "base/buffer.h"
#include "mrtask/runtime/job.h"
#include "split/plan.h"
#include "split/row_stream.h"

namespace cleave::core {

Segments scatter_to_segments(Job& job, const RowStream& stream, const Pass& pass);

/// With `records`, the one column stays a chunk of plain texts.
RowStream::Batch gather_segment(const Block& fragments, bool records);

}  // namespace cleave::core
