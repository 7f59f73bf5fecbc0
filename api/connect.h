#pragma once

#include <memory>

#include "api/arguments.h"
#include "mrtask/worker.h"

namespace cleave::core {

class Node;

/// Throws usage errors.
WorkerOptions worker_options(const Arguments& arguments);

/// This process's node, by the options of the group "Running".
std::shared_ptr<Node> start_node(const Arguments& arguments);

}  // namespace cleave::core
