#include "mrtask/store/frame_handle.h"

#include "base/serialize.h"
#include "mrtask/cluster/membership.h"
#include "mrtask/cluster/node.h"

namespace cleave::core {

FrameHandle::FrameHandle(std::shared_ptr<Node> node, FrameEntry entry)
    : node_(std::move(node)), entry_(new FrameEntry(std::move(entry)), [node = node_](const FrameEntry* closed) {
        node->membership().release(closed->id);
        delete closed;
      }) {
  node_->membership().hold(entry_->id);
}

FrameHandle FrameHandle::open(const std::shared_ptr<Node>& node, const std::string& name) {
  return {node, unpack<FrameEntry>(node->ask_coordinator(Method::open_frame, pack(name)))};
}

std::vector<FrameEntry> list_frames(Node& node) {
  return unpack<std::vector<FrameEntry>>(node.ask_coordinator(Method::list_frames));
}

void rename_frame(Node& node, const std::string& name, const std::string& new_name) {
  node.ask_coordinator(Method::rename_frame, pack(std::pair(name, new_name)));
}

void drop_frame(Node& node, const std::string& name) { rename_frame(node, name, ""); }

}  // namespace cleave::core
