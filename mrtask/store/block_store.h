#pragma once

#include <unordered_map>

#include "base/buffer.h"
#include "base/mutex.h"
#include "base/spill.h"
#include "net/call.h"

namespace cleave::core {

/// Blocks are made and dropped in sets: those of one frame, or of one step of a job.
using SetId = std::uint64_t;

/// An input of a task: sections [first, first + count) of a block, and a node that has the block.
struct Need {
  NodeId node = 0;
  SetId set = 0;
  std::uint64_t block = 0;
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// The blocks that one node holds. Thread-safe.
class BlockStore {
 public:
  /// With a `spill`, the block goes there. An earlier block of the same number is replaced.
  void put(SetId set, std::uint64_t number, Block block, const std::shared_ptr<Spill>& spill = nullptr);
  /// Appends the sections to `out`, or returns false if the block is not here.
  bool read(const Need& need, Block& out) const;
  /// Whether reading it would wait for the disk.
  bool is_spilled(const Need& need) const;
  void erase(SetId set);
  std::uint64_t blocks() const;

 private:
  struct Entry {
    Block block;
    std::shared_ptr<Spill> spill;
    Spill::Stored stored;
  };

  std::shared_ptr<const Entry> find(const Need& need) const;

  mutable Mutex mutex_;
  std::unordered_map<SetId, std::unordered_map<std::uint64_t, std::shared_ptr<const Entry>>> sets_ GUARDED_BY(mutex_);
};

}  // namespace cleave::core
