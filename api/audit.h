#pragma once

#include <vector>

#include "api/arguments.h"
#include "api/context.h"
#include "base/json.h"
#include "mrtask/store/frame_handle.h"

namespace cleave::core {

/// Gives the report, whose `findings` decide the exit status. With `frames`, those are the parts.
Json audit(const Context& context, const Arguments& arguments, std::vector<FrameHandle> frames);

Json audit_verb(const Context& context, const Arguments& arguments);

}  // namespace cleave::core
