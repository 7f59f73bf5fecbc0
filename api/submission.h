#pragma once

#include "cleave/cluster.h"
#include "mrtask/cluster/node.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

/// What a job that runs in the background leaves.
struct Submitted {
  std::shared_ptr<void> result{};
  std::vector<FrameHandle> frames{};
};

/// Drives a job on a thread of its own, and returns at once.
std::shared_ptr<Submission> submit_job(const std::shared_ptr<Node>& node, const std::string& description,
                                       std::vector<FrameHandle> frames, std::function<Submitted(Job&)> body);

}  // namespace cleave::core
