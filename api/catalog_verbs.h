#pragma once

// The verbs that ask the coordinator about frames, jobs and nodes.

#include "api/arguments.h"
#include "api/context.h"
#include "base/json.h"
#include "mrtask/cluster/protocol.h"

namespace cleave::core {

/// Throws a usage error.
void check_frame_name(const std::string& name);
Json frame_json(const FrameEntry& frame);

Json frames_verb(const Context& context, const Arguments& arguments);
Json rename_verb(const Context& context, const Arguments& arguments);
Json drop_verb(const Context& context, const Arguments& arguments);
Json jobs_verb(const Context& context, const Arguments& arguments);
Json cancel_verb(const Context& context, const Arguments& arguments);
Json nodes_verb(const Context& context, const Arguments& arguments);

Json rebalance_verb(const Context& context, const Arguments& arguments);
Json cluster_verb(const Context& context, const Arguments& arguments);

}  // namespace cleave::core
