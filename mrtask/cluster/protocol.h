#pragma once

// The calls that nodes make of each other. docs/protocol.md describes how they travel.

#include "base/message.h"
#include "mrtask/store/frame_info.h"

namespace cleave::core {

class Messenger;

using JobId = std::uint64_t;
using FrameId = std::uint64_t;

enum class Method : std::uint8_t {
  // Served by every node.
  run,         ///< RunRequest → a Message for each range
  fetch,       ///< Needs → Block
  items_done,  ///< JobId → count
  cancel,      ///< JobId
  release,     ///< JobSets: frees them
  hand_over,   ///< JobSets: they outlive the job
  end_work,    ///< JobId
  drop_set,    ///< SetId
  usage,       ///< → NodeUsage

  abort,   ///< Abort, to a job's driver
  locate,  ///< → the Coordination that this node knows
  stop,
  follow,  ///< Coordination, from a coordinator that has taken over
  probe,   ///< Member: answered once that node has answered this one

  // Served by the coordinator.
  begin_job,     ///< JobRequest → JobStart
  report_job,    ///< JobStatus
  end_job,       ///< JobId
  cancel_job,    ///< JobId
  list_jobs,     ///< → JobStatuses
  commit,        ///< Commit → FrameIds, each with a handle
  open_frame,    ///< name → FrameEntry, with a handle
  close_frame,   ///< FrameId: gives a handle back
  rename_frame,  ///< (name, new name); an empty new name drops it
  list_frames,   ///< → FrameEntries
  cache,         ///< (FrameId, Message): keeps its statistics
  list_nodes,    ///< → ClusterStatus
  join,          ///< Arrival
  relocations,   ///< → Relocations. From any member but the coordinator, it also means "I am leaving".
  stop_cluster,
  report_silence,  ///< NodeId: the caller has lost it
};

/// Without a `reply`, no answer is sent.
void call(Messenger& messenger, NodeId node, Method method, Message request, Reply reply = {});
/// Makes the calls at once, and passes their outcomes to `done` when the last has come.
void call_all(Messenger& messenger, Method method, std::vector<std::pair<NodeId, Message>> calls,
              std::function<void(std::vector<Outcome>)> done);

/// Items [begin, end).
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
  /// Where the reduce tree divides it.
  std::uint64_t middle() const { return begin + size() / 2; }
};

struct Member {
  NodeId id = 0;
  std::string address;
  std::uint32_t threads = 1;
  /// Its chunks can still be read, but it gets no new ones.
  bool leaving = false;

  CLEAVE_SERIALIZABLE;
};

struct RunRequest {
  JobId job = 0;
  std::string task;
  Message fields;
  /// Whole subtrees of the reduce tree, or all items of an ordered map.
  std::vector<Range> ranges;
  /// Where the other nodes are.
  std::vector<Member> members{};
  /// The job has no more work here, and keeps nothing.
  bool last = false;
  /// The job has had work here before. A node that no longer knows the job has lost that work, and must refuse.
  bool continues = false;

  CLEAVE_SERIALIZABLE;
};

struct JobSets {
  JobId job = 0;
  std::vector<SetId> sets;
};

struct Abort {
  JobId job = 0;
  Failure failure = Failure::cancelled;
  std::string reason;
};

struct NodeUsage {
  std::uint64_t memory_used = 0;
  std::uint64_t memory_limit = 0;
  std::uint64_t chunks = 0;
  std::uint64_t spilled = 0;
};

struct NodeStatus {
  Member member;
  NodeUsage usage;

  CLEAVE_SERIALIZABLE;
};

struct ClusterStatus {
  std::uint64_t epoch = 0;
  std::uint32_t copies = 1;
  std::uint64_t frames_short_of_copies = 0;
  std::vector<NodeStatus> nodes;
  std::uint64_t timeout_seconds = 0;
  /// The frames that cannot be used until a lost node comes back.
  std::vector<std::string> frames_out_of_reach{};

  CLEAVE_SERIALIZABLE;
};

/// The frames that a member must move or copy, and the jobs that it must wait for.
struct Relocations {
  std::vector<FrameId> frames;
  std::uint64_t jobs = 0;
};

struct JobRequest {
  std::string description;
  /// The job pins these: their chunks stay where they are until it ends.
  std::vector<FrameId> frames;

  CLEAVE_SERIALIZABLE;
};

struct JobStart {
  JobId job = 0;
  /// The coordinator comes first.
  std::vector<Member> members;
  std::uint32_t copies = 1;
  std::vector<FrameInfo> frames;
  /// The coordinator can be started again, so a chunk must never be on its node alone.
  bool outlives_coordinator = false;

  CLEAVE_SERIALIZABLE;
};

struct JobStatus {
  JobId job = 0;
  std::string description{};
  std::string stage{};
  std::uint64_t done = 0;
  std::uint64_t total = 0;

  CLEAVE_SERIALIZABLE;
};

struct NewFrame {
  /// Without a name, a frame lasts as long as its handles.
  std::string name;
  FrameInfo info;
  /// If not 0, this is no new frame, but a new placement of that frame's chunks.
  FrameId replaces = 0;
};

struct Commit {
  JobId job = 0;
  std::vector<NewFrame> frames;
  bool overwrite = false;

  CLEAVE_SERIALIZABLE;
};

struct FrameEntry {
  FrameId id = 0;
  std::string name;
  Schema schema;
  std::uint64_t rows = 0;
  std::uint64_t chunks = 0;
  std::optional<Message> statistics;

  CLEAVE_SERIALIZABLE;
};

}  // namespace cleave::core
