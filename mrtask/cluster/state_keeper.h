#pragma once

#include <deque>

#include "mrtask/cluster/cluster_state.h"
#include "mrtask/runtime/executor.h"

namespace cleave::core {

/// Saves a coordinator's state on a thread of its own, and holds answers back until what they tell of is on the disk.
/// Changes that come during a save share the next one. All calls are made under the coordinator's lock, and so are the
/// callbacks. None blocks, but for the constructor and the destructor.
class StateKeeper {
 public:
  struct Owner {
    RecursiveMutex& mutex;
    std::function<ClusterState()> state;
    /// The state cannot be saved, or a successor has claimed it. Nothing is saved or answered after this.
    std::function<void(const std::string& reason)> on_failure;
  };

  /// Saves the first state at once, and throws if it cannot.
  StateKeeper(std::shared_ptr<StateStore> store, Owner owner, Scheduler* scheduler);

  void note_change();
  /// Calls `then` once all changes so far are saved, which may be at once. After a failure, it passes false.
  void when_saved(std::function<void(bool is_saved)> then);
  /// Has the store looked at, so that a coordinator that changes nothing also learns of its successor.
  void check();

 private:
  void start();
  void finish(std::optional<ClusterState> state, std::uint64_t changes, const std::optional<Error>& error);

  const std::shared_ptr<StateStore> store_;
  const Owner owner_;
  /// What a successor may load. These keep their chunks on the nodes.
  std::vector<ClusterState> stored_;
  std::uint64_t changes_ = 0;
  std::uint64_t saved_changes_ = 0;
  bool is_busy_ = false;
  bool has_failed_ = false;
  std::deque<std::pair<std::uint64_t, std::function<void(bool)>>> waiting_;
  /// Last, so that its work ends before the rest goes.
  Executor executor_;
};

}  // namespace cleave::core
