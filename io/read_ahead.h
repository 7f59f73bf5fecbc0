#pragma once

#include <list>
#include <map>

#include "io/file_system.h"
#include "mrtask/runtime/work.h"

namespace cleave::core {

/// Hides a file system's latency from the threads that read. It notices runs of reads that move forward, also with
/// gaps and slightly out of order, and has the bytes ahead of each run fetched in the background, with several requests
/// in flight. What was fetched stays in memory of a fixed size, from which the least recently used bytes go first.
/// Thread-safe.
class ReadAhead {
 public:
  struct Listed {
    std::string path;
    std::string name;
    FileStamp stamp;
  };

  /// `threads` is how many read at once. Of the node's `memory` it takes about a quarter at most.
  ReadAhead(unsigned threads, std::uint64_t memory);
  ~ReadAhead() { clear(); }
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  /// The one that a job's tasks share on this node.
  static std::shared_ptr<ReadAhead> of(const Work& work);

  /// The reader must not outlast this.
  std::unique_ptr<FileReader> open(const Listed& file);
  /// Starts to fetch both ends of a file, where formats look first.
  void expect_head(const Listed& file);
  /// A run that nears the end of one of these files goes on into the next.
  void expect_in_order(const std::vector<Listed>& files);
  /// Drops all bytes, so that the next pass reads the files anew and notices if they have changed.
  void clear();

 private:
  class Reader;
  struct Extent;
  struct Source;
  using Extents = std::list<std::shared_ptr<Extent>>;

  struct Run {
    const Source* source = nullptr;
    std::uint64_t end = 0;
    /// How far it has come.
    std::uint64_t length = 0;
    /// The value of `bytes_read_` at its last read.
    std::uint64_t last_use = 0;
  };

  std::size_t read(Source& source, std::uint64_t offset, std::span<char> into);
  Source& source_of(const Listed& file) REQUIRES(mutex_);
  Extents fetch(Source& source, std::uint64_t begin, std::uint64_t end, std::uint64_t request_size, bool may_overshoot)
      REQUIRES(mutex_);
  const Run& extend_run(const Source& source, std::uint64_t offset, std::uint64_t size) REQUIRES(mutex_);
  void fetch_ahead(Source& source, std::uint64_t offset, std::uint64_t size) REQUIRES(mutex_);
  Extents evict(std::uint64_t limit) REQUIRES(mutex_);

  const unsigned threads_;
  /// How far all runs together are fetched ahead.
  const std::uint64_t window_;
  /// With room for what was just read, since pieces overlap.
  const std::uint64_t capacity_;
  Mutex mutex_;
  /// By path and version.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Source>> sources_ GUARDED_BY(mutex_);
  /// The least recently used come first in both.
  Extents extents_ GUARDED_BY(mutex_);
  std::list<Run> runs_ GUARDED_BY(mutex_);
  std::uint64_t bytes_held_ GUARDED_BY(mutex_) = 0;
  std::uint64_t bytes_read_ GUARDED_BY(mutex_) = 0;
};

}  // namespace cleave::core
