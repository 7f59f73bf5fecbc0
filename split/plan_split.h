#pragma once

#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/plan.h"
#include "split/split_spec.h"

namespace cleave::core {

/// Runs the spec's method. Throws if a part would be empty and may not be.
Plan plan_split(Job& job, const Keys& keys, const SplitSpec& spec);

}  // namespace cleave::core
