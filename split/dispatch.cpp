#include "split/dispatch.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/serialize.h"
#include "frame/chunk.h"
#include "frame/values.h"
#include "mrtask/runtime/task.h"
#include "split/fragments.h"

namespace cleave::core {
namespace {

struct FileRows {
  std::uint64_t file;
  std::uint64_t rows;
};

struct CountRows {
  static constexpr std::string_view name = "split.count_rows";

  Feed feed;
  std::vector<std::uint32_t> file_of_cell;
  std::uint32_t files = 0;

  std::vector<Need> needs(std::size_t item) const {
    return feed.buckets ? feed.needs(item) : feed.assignment.needs(item);
  }

  Buffer map(Work& work, std::size_t item, Block inputs) const {
    const Grouping grouping =
        route(feed.buckets ? feed.read(work, item, inputs).cells : feed.assignment.cells_of(item, inputs), file_of_cell,
              files);
    Array<FileRows> counts;
    for (std::size_t i = 0; i < grouping.present.size(); ++i)
      counts.push_back({grouping.present[i], grouping.rows[i].size()});
    return Buffer(std::move(counts));
  }

  void serialize(auto& archive) { archive(feed, file_of_cell, files); }
};

/// A fragment holds the files' numbers, and then the columns.
struct Regroup {
  static constexpr std::string_view name = "split.regroup";

  Dispatch dispatch;
  std::uint32_t bucket_files = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t item) const { return dispatch.needs(item); }

  /// The bytes for each bucket.
  std::vector<std::uint32_t> map(Work& work, std::size_t item, Block inputs) const {
    Feed::Batch batch = dispatch.read(work, item, std::move(inputs));
    for (Buffer& column : batch.rows) column = batch.order.empty() ? column : take(column, batch.order);
    batch.rows.insert(batch.rows.begin(), encode_ids(batch.cells, dispatch.files));
    const std::uint32_t buckets = (dispatch.files + bucket_files - 1) / bucket_files;
    for (std::uint32_t& file : batch.cells) file = file == dispatch.files ? buckets : file / bucket_files;
    Grouping grouping(batch.cells, buckets + 1);
    grouping.drop(buckets);
    Block fragments = make_fragments(batch.rows, grouping, buckets);
    std::vector<std::uint32_t> sizes;
    for (const Buffer& fragment : fragments) sizes.push_back(fragment.size());
    work.put(set, item, std::move(fragments), dispatch.feed.source.table ? Keep::while_few : Keep::while_room);
    return sizes;
  }

  void serialize(auto& archive) { archive(dispatch, bucket_files, set); }
};

}  // namespace

Dispatch Dispatch::open(Job& job, Feed feed, const Pass& pass, const FileLayout& layout, std::span<PartFile*> files) {
  Dispatch dispatch{.feed = std::move(feed),
                    .files = static_cast<std::uint32_t>(files.size()),
                    .rows_per_file = layout.rows_per_file};
  std::map<std::uint32_t, std::uint32_t> first_files;
  for (std::uint32_t file = 0; file < files.size(); ++file) first_files.emplace(files[file]->part, file);
  dispatch.parts = static_cast<std::uint32_t>(first_files.size());
  for (const std::uint32_t part : pass.part_of_cell)
    dispatch.file_of_cell.push_back(first_files.contains(part) ? first_files[part] : dispatch.files);
  if (!layout.has_shards()) return dispatch;

  const Block counts = run(job, CountRows{dispatch.feed, dispatch.file_of_cell, dispatch.files}, dispatch.feed.homes());
  std::vector<std::uint64_t> so_far(files.size());
  for (std::size_t item = 0; item < counts.size(); ++item) {
    Array<FileRows> own(counts[item].as<FileRows>());
    if (layout.inputs.empty()) {
      for (auto& [file, rows] : own) rows = std::exchange(so_far[file], so_far[file] + rows);
      dispatch.rows_before.emplace_back(std::move(own));
    } else {
      dispatch.inputs.push_back(dispatch.feed.source.table->pieces[item].file);
      for (const auto& [file, rows] : own) files[file + dispatch.inputs.back()]->rows += rows;
    }
  }
  return dispatch;
}

void Dispatch::regroup(Job& job) {
  constexpr std::uint32_t most_buckets = 512;
  constexpr std::uint64_t slab_bytes = std::uint64_t{4} << 20;
  job.stage("sorting rows by part");
  const std::uint32_t each = std::max(64U, (files + most_buckets - 1) / most_buckets);
  const Exchange fragments{job.new_set(), feed.homes()};
  const auto sizes = run(job, Regroup{*this, each, fragments.set}, feed.homes());
  feed.close(job);
  for (std::uint32_t bucket = 0; bucket * each < files; ++bucket) {
    std::uint64_t bytes = slab_bytes;
    for (std::uint64_t item = 0; item < sizes.size(); ++item) {
      if (sizes[item][bucket] == 0) continue;
      if (bytes >= slab_bytes) slabs.push_back({bucket, {item, item}});
      bytes = (bytes >= slab_bytes ? 0 : bytes) + sizes[item][bucket];
      slabs.back().senders.end = item + 1;
    }
  }
  sorted = fragments;
  bucket_files = each;
}

void Dispatch::close(Job& job) const { sorted ? job.release(sorted->set) : feed.close(job); }

std::size_t Dispatch::files_at_once() const {
  if (sorted) return bucket_files;
  return feed.assignment.is_in_order() && !feed.buckets ? 1 : parts;
}

std::vector<Need> Dispatch::needs(std::size_t item) const {
  return sorted ? sorted->needs(slabs[item].bucket, slabs[item].senders) : feed.needs(item);
}

Feed::Batch Dispatch::read(const Work& work, std::size_t item, Block fetched) const {
  if (!sorted) {
    Feed::Batch batch = feed.read(work, item, std::move(fetched));
    find_files(item, batch.cells);
    return batch;
  }
  FragmentReader reader(fetched);
  const Values numbers = reader.next_column();
  Feed::Batch batch{reader.rest(feed.source.has_records()), Array<std::uint32_t>(numbers.size())};
  std::ranges::copy(numbers.integers, batch.cells.begin());
  return batch;
}

std::optional<std::uint32_t> Dispatch::sole_file(std::size_t item) const {
  const auto cell = sorted ? std::nullopt : feed.sole_cell(item);
  if (!cell || (file_of_cell[*cell] != files && files != parts)) return std::nullopt;
  return file_of_cell[*cell];
}

void Dispatch::find_files(std::size_t item, Array<std::uint32_t>& cells) const {
  if (file_of_cell.size() != files || !std::ranges::equal(file_of_cell, std::views::iota(0U, files))) {
    for (std::uint32_t& cell : cells) cell = file_of_cell[cell];
  }
  for (std::size_t row = 0; row < cells.size() && !inputs.empty(); ++row)
    cells[row] += cells[row] == files ? 0 : inputs[item];
  if (rows_per_file == 0) return;

  struct Shard {
    std::uint32_t file;
    std::uint64_t room;
  };
  Array<Shard> shards(files + std::size_t{1});
  shards[files] = {files, UINT64_MAX};
  for (const auto& [file, rows] : rows_before[item].as<FileRows>())
    shards[file] = {static_cast<std::uint32_t>(file + rows / rows_per_file), rows_per_file - rows % rows_per_file};
  for (std::uint32_t& cell : cells) {
    Shard& shard = shards[cell];
    cell = shard.file;
    if (--shard.room == 0) shard = {shard.file + 1, rows_per_file};
  }
}

CLEAVE_SERIALIZE(Dispatch, feed, files, parts, file_of_cell, inputs, rows_per_file, rows_before, sorted, bucket_files,
                 slabs)

}  // namespace cleave::core
