#pragma once

// The verbs that show what a table holds.

#include "api/arguments.h"
#include "api/context.h"
#include "base/json.h"

namespace cleave::core {

Json describe_verb(const Context& context, const Arguments& arguments);
Json head_verb(const Context& context, const Arguments& arguments);
Json layout_verb(const Context& context, const Arguments& arguments);

}  // namespace cleave::core
