#pragma once

#include "api/arguments.h"
#include "api/context.h"
#include "base/json.h"
#include "split/split_spec.h"

namespace cleave::core {

struct Division;

/// Throws usage errors.
SplitSpec split_spec(const Arguments& arguments);
Division split_division(const Context& context, const Arguments& arguments);

/// Gives the manifest.
Json split_verb(const Context& context, const Arguments& arguments);

}  // namespace cleave::core
