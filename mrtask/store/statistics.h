#pragma once

#include "frame/statistics.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

std::vector<Summary> summarise(Job& job, const FrameInfo& frame);

/// The statistics of each column.
std::vector<Statistics> compute_statistics(Job& job, const FrameInfo& frame);

/// Computes them once for each frame, and keeps them in the catalog.
std::vector<Statistics> cached_statistics(const FrameHandle& frame, Observer& observer);

}  // namespace cleave::core
