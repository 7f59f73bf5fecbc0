#pragma once

#include "base/json.h"
#include "mrtask/runtime/job.h"
#include "split/audit/parts.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// Adds each part's first and last time to its entry, with their places on an axis from 0 to 1. Returns a finding for
/// the parts whose ranges overlap, or null.
Json check_time_ranges(Job& job, const Parts& parts, const KeyFrame& times, Json& entries);

}  // namespace cleave::core
