#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/array.h"
#include "base/buffer.h"
#include "base/message.h"
#include "mrtask/cluster/protocol.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/job.h"
#include "mrtask/runtime/work.h"
#include "mrtask/store/block_store.h"
#include "split/feed.h"
#include "split/part_files.h"
#include "split/plan.h"

namespace cleave::core {

/// The rows of one pass, each with the number of its file among those of the pass. Rows that go nowhere have the
/// number `files`. Each file's rows come in their order.
struct Dispatch {
  /// `files` are those of the pass, part by part. It fills in the rows of shards that do not know theirs.
  static Dispatch open(Job& job, Feed feed, const Pass& pass, const FileLayout& layout, std::span<PartFile*> files);

  /// Sorts the rows into buckets of neighbouring files, by way of the spill, so that few files are written at a time.
  void regroup(Job& job);
  void close(Job& job) const;

  std::size_t items() const { return sorted ? slabs.size() : feed.homes().size(); }
  /// The most files that take rows at the same time.
  std::size_t files_at_once() const;
  std::vector<Need> needs(std::size_t item) const;
  Feed::Batch read(const Work& work, std::size_t item, Block inputs) const;
  /// The file of all of an item's rows, where that is known without looking at them.
  std::optional<std::uint32_t> sole_file(std::size_t item) const;

  /// One bucket's fragments from some items of the feed.
  struct Slab {
    std::uint32_t bucket = 0;
    Range senders;
    void serialize(auto& archive) { archive(bucket, senders); }
  };

  Feed feed{};
  std::uint32_t files = 0;
  std::uint32_t parts = 0;
  /// The first file of each cell's part.
  std::vector<std::uint32_t> file_of_cell{};
  /// For `--per-file`: each item's input.
  std::vector<std::uint32_t> inputs{};
  /// For `--rows-per-file`: for each item, the rows that each of its parts has had before it.
  std::uint64_t rows_per_file = 0;
  Block rows_before{};
  std::optional<Exchange> sorted{};
  std::uint32_t bucket_files = 0;
  std::vector<Slab> slabs{};

  CLEAVE_SERIALIZABLE;

 private:
  void find_files(std::size_t item, Array<std::uint32_t>& cells) const;
};

}  // namespace cleave::core
