#pragma once

#include "api/arguments.h"
#include "api/context.h"
#include "base/json.h"

namespace cleave::core {

struct SuperstepOptions;

/// Throws usage errors.
SuperstepOptions superstep_options(const Arguments& arguments);

Json graph_verb(const Context& context, const Arguments& arguments);

}  // namespace cleave::core
