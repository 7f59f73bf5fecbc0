#pragma once

#include "mrtask/cluster/protocol.h"

namespace cleave::core {

class Node;

/// Keeps a frame in the catalog, even if its name is dropped. Copies share one handle. Thread-safe.
class FrameHandle {
 public:
  /// Takes over a handle that the coordinator has counted.
  FrameHandle(std::shared_ptr<Node> node, FrameEntry entry);
  static FrameHandle open(const std::shared_ptr<Node>& node, const std::string& name);

  const std::shared_ptr<Node>& node() const { return node_; }
  const FrameEntry& entry() const { return *entry_; }

 private:
  std::shared_ptr<Node> node_;
  std::shared_ptr<const FrameEntry> entry_;
};

/// The frames that have names, in their order.
std::vector<FrameEntry> list_frames(Node& node);
void rename_frame(Node& node, const std::string& name, const std::string& new_name);
void drop_frame(Node& node, const std::string& name);

}  // namespace cleave::core
