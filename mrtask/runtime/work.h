#pragma once

#include <map>

#include "base/budget.h"
#include "base/mutex.h"
#include "base/spill.h"
#include "mrtask/store/block_store.h"

namespace cleave::core {

/// Where a block may be kept.
enum class Keep : std::uint8_t {
  in_memory,   ///< Frames: older blocks are evicted to make room.
  while_room,  ///< Rows on their way somewhere: spilled before half of the memory is used.
  while_few,   ///< Keys of files: spilled past a small bound, so that memory does not grow with the file.
};

/// What all jobs on a node share.
struct NodeResources {
  NodeId id = 0;
  unsigned threads = 1;
  std::string temp_dir{};
  std::shared_ptr<Budget> budget{};
  BlockStore store{temp_dir, budget};
};

/// One job's state on one node, as its tasks see it. Destroying it frees the job's blocks, except for the sets that
/// were handed over to the catalog. Thread-safe.
class Work {
 public:
  explicit Work(NodeResources& node);
  ~Work();

  NodeId node() const { return node_.id; }
  unsigned threads() const { return node_.threads; }
  const std::shared_ptr<Budget>& budget() const { return node_.budget; }
  const std::shared_ptr<Spill>& spill() const { return spill_; }

  void put(SetId set, std::uint64_t number, Block block, Keep keep);
  /// The block must be on this node.
  Block read(std::span<const Need> needs) const;
  void release(SetId set);
  /// The set now outlives this job.
  void hand_over(SetId set);

  /// An object that lasts from task to task, made by the first that asks for `key`.
  template <class T, class... Arguments>
  std::shared_ptr<T> state(std::uint64_t key, Arguments&&... arguments) const {
    return std::static_pointer_cast<T>(
        find_state(key, [&] { return std::make_shared<T>(std::forward<Arguments>(arguments)...); }));
  }

  void cancel() { cancelled_ = true; }
  /// Long steps call this now and then.
  void throw_if_cancelled() const;
  void count_item() { ++items_done_; }
  std::uint64_t items_done() const { return items_done_; }

 private:
  std::shared_ptr<void> find_state(std::uint64_t key, const std::function<std::shared_ptr<void>()>& make) const;

  NodeResources& node_;
  const std::shared_ptr<Spill> spill_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<std::uint64_t> items_done_ = 0;
  Mutex mutex_;
  /// For each set that this job made, its bytes in memory under Keep::while_few.
  std::map<SetId, std::uint64_t> sets_ GUARDED_BY(mutex_);
  std::uint64_t few_bytes_ GUARDED_BY(mutex_) = 0;
  mutable Mutex state_mutex_;
  mutable std::map<std::uint64_t, std::shared_ptr<void>> states_ GUARDED_BY(state_mutex_);
};

}  // namespace cleave::core
