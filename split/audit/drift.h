#pragma once

#include "base/json.h"
#include "mrtask/runtime/job.h"
#include "split/audit/parts.h"

namespace cleave::core {

/// The columns whose distributions differ most between the largest part and another, judged by a sample of each. The
/// distance is the largest gap between their shares: of the rows up to any number or time, or with any one value.
Json find_drift(Job& job, const Parts& parts);

}  // namespace cleave::core
