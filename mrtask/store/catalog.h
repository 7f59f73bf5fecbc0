#pragma once

#include <map>

#include "mrtask/cluster/protocol.h"

namespace cleave::core {

[[noreturn]] void fail_taken(const std::string& name);

/// The cluster's frames. A frame stays while it has a name or a client has a handle on it, and its chunks stay while
/// a job has them pinned. It is out of reach while some chunk is only on nodes that are away, and lost once those can
/// never come back. Not thread-safe: the coordinator locks around it.
class Catalog {
 public:
  /// The chunks are freed when the last copy of this goes.
  using Pin = std::shared_ptr<const FrameInfo>;

  /// What must outlive a coordinator.
  struct Image {
    struct Frame {
      FrameId id = 0;
      std::string name{};
      JobId job = 0;
      /// Of a frame without a name: those who have handles.
      std::vector<NodeId> clients{};
      Pin placement{};
    };

    std::vector<Frame> frames{};
    std::map<std::string, std::string> losses{};
    FrameId last_id = 0;
  };

  /// `on_change` is called whenever image() may have changed.
  Catalog(std::function<void(const FrameInfo&)> free_chunks, std::function<void()> on_change)
      : free_chunks_(std::move(free_chunks)), on_change_(std::move(on_change)) {}

  Image image() const;
  /// All holders count as away, until they are regained.
  void load(const Image& image);

  Pin own(FrameInfo info) const;

  /// Throws unless add() would take all of the frames.
  void check(const Commit& commit) const;
  /// Adds all frames, each with a handle for `client`. `pins` match the commit's frames.
  std::vector<FrameId> add(const Commit& commit, std::vector<Pin> pins, NodeId client);
  /// What add() returned, with new handles, if this commit has been made before and all its frames are still there.
  std::optional<std::vector<FrameId>> reopen(const Commit& commit, NodeId client);

  FrameEntry open(const std::string& name, NodeId client);
  void close(FrameId id, NodeId client);
  /// Replaces all handles of a client.
  void set_handles(NodeId client, const std::map<FrameId, std::uint64_t>& handles);
  /// An empty new name drops the frame.
  void rename(const std::string& name, const std::string& new_name);
  void cache(FrameId id, Message statistics);

  Pin pin(FrameId id) const;
  std::vector<FrameEntry> named() const;
  std::vector<std::string> out_of_reach() const;

  /// Promotes the copies of a node's chunks. Returns `event` with the names of the frames that have none.
  std::string lose(NodeId node, bool may_come_back, const std::string& event);
  /// Counts on the chunks of a node that has come with these sets, and returns those of them that no frame uses.
  std::vector<SetId> regain(NodeId node, std::set<SetId> sets);
  std::vector<FrameId> held_by(NodeId node) const;
  /// The frames that have a chunk with fewer holders, or one that is on the node `never_alone` alone.
  std::vector<FrameId> short_of_copies(unsigned copies, NodeId never_alone) const;

 private:
  struct Frame {
    std::string name;
    /// The one that committed it.
    JobId job = 0;
    /// As it was committed. Null if the frame is lost.
    Pin placement;
    /// Without the holders that are away. Null if the frame is lost or out of reach.
    Pin info;
    std::map<NodeId, std::uint64_t> handles{};
    std::set<NodeId> away{};
    std::optional<Message> statistics{};
    /// What became of it, if it has no info.
    std::string loss{};
  };

  static void update_info(Frame& frame);
  /// A frame that is out of reach gives its name up to any other.
  bool is_taken(const std::string& name) const;
  FrameId id_of(const std::string& name) const;
  FrameEntry entry_of(FrameId id) const;
  std::string names_text(const std::vector<FrameId>& ids) const;
  void give_name(FrameId id, const std::string& name);
  void unname(FrameId id);
  void collect(FrameId id);

  std::function<void(const FrameInfo&)> free_chunks_;
  std::function<void()> on_change_;
  std::map<FrameId, Frame> frames_;
  std::map<std::string, FrameId> names_;
  /// What became of the frames that had these names.
  std::map<std::string, std::string> losses_;
  /// The nodes that are not expected back.
  std::set<NodeId> gone_;
  FrameId last_id_ = 0;
};

}  // namespace cleave::core
