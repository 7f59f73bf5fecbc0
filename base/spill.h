#pragma once

#include "base/buffer.h"
#include "base/file.h"
#include "base/mutex.h"

namespace cleave::core {

/// Room on disk for what does not fit in memory: one unlinked file, made on first use. Thread-safe.
class Spill {
 public:
  /// Where a block went: section i has sizes[i] bytes from starts[i].
  struct Stored {
    std::vector<std::uint64_t> starts;
    std::vector<std::uint32_t> sizes;
  };

  explicit Spill(std::string folder) : folder_(std::move(folder)) {}

  /// Returns the offset at which the bytes were put.
  std::uint64_t append(std::string_view bytes);
  void read(std::uint64_t offset, std::span<char> into) const;
  /// Gives the disk back, where its file system can, for bytes that will not be read again.
  void drop(std::uint64_t offset, std::uint64_t size) const;

  Stored store(const Block& block);
  /// Appends sections [first, first + count) of a stored block to `out`.
  void restore(const Stored& stored, std::size_t first, std::size_t count, Block& out) const;

 private:
  /// Opens the file on first use. It never changes after that, so the result may be used without the lock.
  const File& file() const;

  const std::string folder_;
  mutable Mutex mutex_;
  mutable std::unique_ptr<const File> file_ GUARDED_BY(mutex_);
  std::atomic<std::uint64_t> size_ = 0;
};

}  // namespace cleave::core
