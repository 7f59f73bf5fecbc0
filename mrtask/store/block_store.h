#pragma once

#include "base/buffer.h"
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
  /// No one reads these sections again. A block is dropped once that holds for all of its sections.
  bool is_last_use = false;
};

/// The blocks that one node holds. When its budget runs short, those that have been unused for longest go to a
/// temporary file, and they come back when they are read and there is room. Thread-safe.
class BlockStore {
 public:
  BlockStore(std::string temp_dir, std::shared_ptr<Budget> budget);
  ~BlockStore();

  /// With a `spill`, the block goes there and stays there. An earlier block of the same number is replaced.
  void put(SetId set, std::uint64_t number, Block block, const std::shared_ptr<Spill>& spill = nullptr);
  /// Appends the sections to `out`, or returns false if the block is not here.
  bool read(const Need& need, Block& out) const;
  /// Whether reading it would wait for the disk.
  bool is_spilled(const Need& need) const;
  void erase(SetId set);
  std::uint64_t blocks() const;
  /// Of the blocks that are only on the disk.
  std::uint64_t spilled_bytes() const;

 private:
  class Blocks;
  const std::unique_ptr<Blocks> blocks_;
};

}  // namespace cleave::core
