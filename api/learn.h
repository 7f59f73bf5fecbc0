#pragma once

#include "api/arguments.h"
#include "api/context.h"
#include "base/json.h"

namespace cleave::core {

Json learn_verb(const Context& context, const Arguments& arguments);
Json lookalike_verb(const Context& context, const Arguments& arguments);

}  // namespace cleave::core
