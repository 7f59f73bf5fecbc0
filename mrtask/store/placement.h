#pragma once

// Moving and copying chunks. A node fetches what it is to hold; what it has already is shared, not copied.

#include "mrtask/cluster/node.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

/// Gives a new frame the cluster's number of copies.
void add_copies(Job& job, FrameInfo& frame);

/// The frame in a new set, with equal, contiguous runs of rows on the job's nodes.
FrameInfo spread_evenly(Job& job, const FrameInfo& frame);

/// Likewise, with all rows on one node.
FrameInfo moved_to(Job& job, const FrameInfo& frame, NodeId node);

/// The rows of frames with the same columns, in a new set on the nodes that have them.
FrameInfo end_to_end(Job& job, std::span<const FrameInfo> frames);

/// Brings some chunks to the driver.
std::vector<Block> fetch_chunks(Job& job, const FrameInfo& frame, Range chunks);

/// Moves a frame of the catalog. With `evenly` it is spread over all nodes; otherwise chunks move only off nodes that
/// are leaving, and missing copies are made.
void relocate(const std::shared_ptr<Node>& node, Observer& observer, FrameId frame, bool evenly);

/// For the coordinator, restores missing copies. For another member, hands its chunks over and takes no new ones.
/// Returns whether nothing was left to do.
bool run_relocations(const std::shared_ptr<Node>& node, Observer& observer);

}  // namespace cleave::core
