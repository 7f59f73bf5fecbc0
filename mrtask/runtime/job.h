#pragma once

#include "base/heap.h"
#include "mrtask/cluster/protocol.h"
#include "mrtask/runtime/erased_task.h"
#include "mrtask/runtime/observer.h"
#include "mrtask/store/frame_handle.h"

namespace cleave::core {

class Node;

/// A job as its driver sees it: the thread that starts tasks one after another and waits for each.
///
/// A task's failure is thrown here, once, after all its items that had started have ended. Destroying the job frees its
/// blocks on every node, except for the frames that it committed. Belongs to one thread.
class Job {
 public:
  Job(std::shared_ptr<Node> node, Observer& observer, const JobRequest& request);
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// This process, which need not be a member.
  NodeId self() const;
  /// The members that take new work. The coordinator comes first.
  const std::vector<NodeId>& nodes() const { return nodes_; }
  Member member(NodeId node) const;
  const std::vector<Member>& members() const { return start_.members; }
  /// How many nodes are to hold each chunk of a frame.
  std::size_t copies() const { return start_.copies; }
  /// Likewise, for a chunk that this node works on.
  std::size_t copies_for(NodeId home) const {
    const bool needs_spare = start_.outlives_coordinator && home == start_.members.front().id && nodes_.size() > 1;
    return needs_spare && copies() == 1 ? 2 : copies();
  }
  /// The frames of the request.
  const FrameInfo& frame(std::size_t index = 0) const { return start_.frames.at(index); }

  /// Also serves as a key for Work::state().
  SetId new_set() { return new_sets(1); }
  /// Reserves `count` consecutive ids, and returns the first.
  SetId new_sets(std::size_t count) { return std::exchange(last_set_, last_set_ + count) + 1; }
  /// Frees sets, or states, before the job ends.
  void release(SetId first, std::size_t count = 1);

  /// Names the tasks that follow, in reports of progress.
  void stage(const std::string& name);
  /// Sets the progress of a stage that runs many short tasks, whose own progress would tell nothing.
  void report_rounds(std::uint64_t done, std::uint64_t total);
  Observer& observer() const { return is_quiet_ ? progress_only_ : observer_; }
  /// Runs steps whose notes and warnings would mislead, such as a trial on some of the rows.
  void quietly(const std::function<void()>& steps);
  /// Call this now and then in long computations on the driver.
  void throw_if_stopped();
  /// For the driver's own loops: calls `body` for slices of up to `slice` items, on this process's threads.
  void in_slices(std::size_t count, std::size_t slice, const std::function<void(Range)>& body) const;
  /// The slice that is worth a thread if an item takes a few nanoseconds.
  static constexpr std::size_t cheap_items = 16384;

  /// The job has done something that cannot be done twice, such as reading a pipe.
  void forbid_restart() { restartable_ = false; }
  bool may_restart() const { return restartable_; }
  /// The next task is the last and leaves no blocks, so its nodes can forget the job without another call.
  void end_with_next_task() { last_task_ = true; }

  /// Runs the step that publishes the job's result. Once it has begun, the job can be neither cancelled nor restarted.
  void conclude(const std::function<void()>& step);

  /// Use run() and run_ordered() of mrtask/runtime/task.h.
  Partial map_reduce(std::string_view name, const Message& fields, const ErasedTask& task,
                     std::span<const NodeId> placement);
  std::vector<Message> ordered_map(std::string_view name, const std::vector<std::pair<NodeId, Message>>& tasks,
                                   std::size_t items);

  /// Puts all of the frames in the catalog, or none. Returns handles on those that are new.
  std::vector<FrameHandle> commit(std::vector<NewFrame> frames, bool overwrite = false);

 private:
  struct Inbox;

  std::vector<std::vector<Message>> execute(std::vector<std::pair<NodeId, RunRequest>> requests);
  void report_progress();
  void tell_nodes(Method method, const Message& request);

  std::shared_ptr<Node> node_;
  HeapScope heap_scope_;
  Observer& observer_;
  mutable ProgressOnly progress_only_{observer_};
  bool is_quiet_ = false;
  JobStart start_;
  std::vector<NodeId> nodes_;
  JobStatus status_;
  SetId last_set_;
  std::shared_ptr<Inbox> inbox_;
  std::set<NodeId> used_nodes_;
  std::uint64_t items_before_ = 0;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> rounds_;
  std::chrono::steady_clock::time_point last_report_{};
  bool restartable_ = true;
  bool last_task_ = false;
};

/// Runs `body` as a job. If a node is lost, it runs it again as a new job on those that are left, unless that was
/// forbidden or a frame of the request went with the node.
void run_job(const std::shared_ptr<Node>& node, Observer& observer, const JobRequest& request,
             const std::function<void(Job&)>& body);
void run_job(const std::shared_ptr<Node>& node, Observer& observer, const std::string& description,
             std::span<const FrameHandle> frames, const std::function<void(Job&)>& body);

}  // namespace cleave::core
