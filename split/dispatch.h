#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/message.h"
#include "mrtask/cluster/protocol.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/job.h"
#include "mrtask/runtime/work.h"
#include "mrtask/store/block_store.h"
#include "split/part_files.h"
#include "split/plan.h"
#include "split/row_stream.h"

namespace cleave::core {

/// The rows of one pass, each with the number of its file among those of the pass. Rows that go nowhere have the
/// number `files`. Each file's rows come in their order.
struct Dispatch {
  /// `files` are those of the pass, part by part. It fills in the rows of shards that do not know theirs.
  static Dispatch open(Job& job, RowStream stream, const Pass& pass, const FileLayout& layout,
                       std::span<PartFile*> files);

  /// Sorts the rows into segments of neighbouring files, by way of the spill, so that few files are written at a time.
  void regroup(Job& job);
  void close(Job& job) const;

  std::size_t items() const { return sorted ? morsels.size() : stream.homes().size(); }
  /// The most files that take rows at the same time.
  std::size_t files_at_once() const;
  std::vector<Need> needs(std::size_t item) const;
  RowStream::Batch read(const Work& work, std::size_t item, Block inputs) const;
  /// The file of all of an item's rows, where that is known without looking at them.
  std::optional<std::uint32_t> sole_file(std::size_t item) const;

  /// For each file, the items outside which it has no rows. It does not travel.
  std::vector<Range> items_of_file{};

  /// One segment's fragments from some items of the stream.
  struct Morsel {
    std::uint32_t segment = 0;
    Range senders;
  };

  RowStream stream{};
  std::uint32_t files = 0;
  std::uint32_t parts = 0;
  /// The first file of each bucket's part.
  std::vector<std::uint32_t> file_of_bucket{};
  /// For `--per-file`: each item's input.
  std::vector<std::uint32_t> inputs{};
  /// For `--rows-per-file`: for each item, the rows that each of its parts has had before it.
  std::uint64_t rows_per_file = 0;
  Block rows_before{};
  std::optional<Exchange> sorted{};
  std::uint32_t segment_files = 0;
  std::vector<Morsel> morsels{};

  CLEAVE_SERIALIZABLE;

 private:
  void find_files(std::size_t item, Array<std::uint32_t>& buckets) const;
};

}  // namespace cleave::core
