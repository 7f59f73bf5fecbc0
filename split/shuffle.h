#pragma once

// A shuffle sends each row to the place that a seeded permutation gives its number, and the parts then take their rows
// in that order. Places are cut into segments that fit the cache. Each chunk leaves one fragment for each segment, in
// memory or spilled, and whoever reads a segment fetches its fragments.

#include "base/buffer.h"
#include "mrtask/runtime/job.h"
#include "split/fragments.h"
#include "split/plan.h"
#include "split/row_stream.h"

namespace cleave::core {

Segments scatter_to_segments(Job& job, const RowStream& stream, const Pass& pass);

/// The buckets and the order of a segment's rows. Their columns are what is left in the reader, still bundled.
RowStream::Batch open_segment(const Segments& segments, FragmentReader& reader);

}  // namespace cleave::core
