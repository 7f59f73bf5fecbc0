#pragma once

#include <map>

#include "mrtask/cluster/protocol.h"

namespace cleave::core {

[[noreturn]] void fail_taken(const std::string& name);

/// The cluster's frames. A frame stays while it has a name or a client has a handle on it, and its chunks stay while
/// a job has them pinned. Not thread-safe: the coordinator locks around it.
class Catalog {
 public:
  /// The chunks are freed when the last copy of this goes.
  using Pin = std::shared_ptr<const FrameInfo>;

  explicit Catalog(std::function<void(const FrameInfo&)> free_chunks) : free_chunks_(std::move(free_chunks)) {}

  Pin own(FrameInfo info) const;

  /// Throws unless add() would take all of the frames.
  void check(const Commit& commit) const;
  /// Adds all frames, each with a handle for `client`. `pins` match the commit's frames.
  std::vector<FrameId> add(const Commit& commit, std::vector<Pin> pins, NodeId client);

  FrameEntry open(const std::string& name, NodeId client);
  void close(FrameId id, NodeId client);
  void close_all(NodeId client);
  /// An empty new name drops the frame.
  void rename(const std::string& name, const std::string& new_name);
  void cache(FrameId id, Message statistics);

  Pin pin(FrameId id) const;
  std::vector<FrameEntry> named() const;

  /// Promotes the copies of a node's chunks, and gives up the frames that have none. Returns `event` with their names.
  std::string lose(NodeId node, const std::string& event);
  std::vector<FrameId> held_by(NodeId node) const;
  std::vector<FrameId> short_of_copies(unsigned copies) const;

 private:
  struct Frame {
    std::string name;
    Pin info;
    std::map<NodeId, std::size_t> handles;
    std::optional<Message> statistics;
    /// What became of it, if it has no info.
    std::string loss{};
  };

  FrameId id_of(const std::string& name) const;
  FrameEntry entry_of(FrameId id) const;
  void unname(FrameId id);
  void collect(FrameId id);

  std::function<void(const FrameInfo&)> free_chunks_;
  std::map<FrameId, Frame> frames_;
  std::map<std::string, FrameId> names_;
  /// What became of the frames that had these names.
  std::map<std::string, std::string> losses_;
  FrameId last_id_ = 0;
};

}  // namespace cleave::core
