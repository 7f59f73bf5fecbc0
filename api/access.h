#pragma once

#include "cleave/cluster.h"
#include "mrtask/cluster/node.h"
#include "mrtask/store/frame_handle.h"

namespace cleave::core {

/// The way between the public classes and what they hide.
struct Access {
  static const std::shared_ptr<Node>& node(const Cluster& cluster) { return cluster.node_; }
  static Cluster cluster(std::shared_ptr<Node> node) {
    Cluster cluster;
    cluster.node_ = std::move(node);
    return cluster;
  }
  static const FrameHandle& handle(const Frame& frame) { return *frame.handle_; }
  static Frame frame(FrameHandle handle, std::string part = {}) {
    Frame frame;
    frame.part_ = std::move(part);
    frame.handle_ = std::make_shared<const FrameHandle>(std::move(handle));
    return frame;
  }
};

}  // namespace cleave::core
