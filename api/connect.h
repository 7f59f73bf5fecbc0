#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/arguments.h"
#include "cleave/options.h"
#include "mrtask/cluster/worker.h"
#include "mrtask/runtime/observer.h"

namespace cleave::core {

class Node;

/// Throws usage errors.
WorkerOptions worker_options(const Arguments& arguments);

/// This process's node, by the options of the groups "Running" and "On a cluster": embedded, or a client.
std::shared_ptr<Node> start_node(const Arguments& arguments, Observer& observer);

std::shared_ptr<Node> start_node(const std::vector<Option>& options, Observer& observer);

/// Where the program cleaved is installed. Throws if it is not.
std::string daemon_path();

/// Loads the libraries of `--plugin`, for good.
void load_plugins(const Arguments& arguments);

/// Calls `attempt` until it succeeds, or returns false once the time is up. Throws if the observer interrupts.
bool keep_trying(std::chrono::seconds patience, Observer& observer, const std::function<bool()>& attempt);

}  // namespace cleave::core
