#pragma once

#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/plan.h"
#include "split/split_spec.h"

namespace cleave::core {

class Holdout;
struct Assigner;

/// Is given the keys of the rows that are not held out, and the holdout if there is one.
using AssignerMaker = std::function<Assigner(const Keys& keys, const Holdout* holdout)>;

/// Runs the spec's method, or what `make` gives in its place. Throws if a part would be empty and may not be.
Plan plan_split(Job& job, const Keys& keys, const SplitSpec& spec, const AssignerMaker& make = {});

}  // namespace cleave::core
