#pragma once

// A shuffle sends each row to the place that a seeded permutation gives its number, and the parts then take their rows
// in that order. Places are cut into buckets that fit the cache. Each chunk leaves one fragment for each bucket, in
// memory or spilled, and whoever reads a bucket fetches its fragments.

#include "base/buffer.h"
#include "mrtask/runtime/job.h"
#include "split/feed.h"
#include "split/plan.h"

namespace cleave::core {

Buckets scatter_to_buckets(Job& job, const Feed& feed, const Pass& pass);

/// With `records`, the one column stays a chunk of plain texts.
Feed::Batch gather_bucket(const Block& fragments, bool records);

}  // namespace cleave::core
