#include "split/dispatch.h"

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

  RowStream stream;
  std::vector<std::uint32_t> file_of_bucket;
  std::uint32_t files = 0;

  std::vector<Need> needs(std::size_t item) const {
    return stream.segments ? stream.needs(item) : stream.assignment.needs(item);
  }

  Buffer map(Work& work, std::size_t item, Block inputs) const {
    const Grouping grouping =
        route(stream.segments ? stream.read(work, item, inputs).buckets : stream.assignment.buckets_of(item, inputs),
              file_of_bucket, files);
    Array<FileRows> counts;
    for (std::size_t i = 0; i < grouping.present.size(); ++i)
      counts.push_back({grouping.present[i], grouping.rows[i].size()});
    return Buffer(std::move(counts));
  }
};

/// A fragment holds the files' numbers, and then the columns.
struct Regroup {
  static constexpr std::string_view name = "split.regroup";

  Dispatch dispatch;
  std::uint32_t segment_files = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t item) const { return dispatch.needs(item); }

  /// The bytes for each segment.
  std::vector<std::uint32_t> map(Work& work, std::size_t item, Block inputs) const {
    RowStream::Batch batch = dispatch.read(work, item, std::move(inputs));
    for (Buffer& column : batch.rows) column = batch.order.empty() ? column : take(column, batch.order);
    batch.rows.insert(batch.rows.begin(), encode_ids(batch.buckets, dispatch.files));
    const std::uint32_t segments = (dispatch.files + segment_files - 1) / segment_files;
    for (std::uint32_t& file : batch.buckets) file = file == dispatch.files ? segments : file / segment_files;
    Grouping grouping(batch.buckets, segments + 1);
    grouping.drop(segments);
    Block fragments = make_fragments(batch.rows, grouping, segments);
    std::vector<std::uint32_t> sizes;
    for (const Buffer& fragment : fragments) sizes.push_back(fragment.size());
    work.put(set, item, std::move(fragments), dispatch.stream.source.table ? Keep::while_few : Keep::while_room);
    return sizes;
  }
};

/// Items are included in their order.
void include(std::uint64_t item, Range& items) { items = {items.size() == 0 ? item : items.begin, item + 1}; }

}  // namespace

Dispatch Dispatch::open(Job& job, RowStream stream, const Pass& pass, const FileLayout& layout,
                        std::span<PartFile*> files) {
  Dispatch dispatch{.stream = std::move(stream),
                    .files = static_cast<std::uint32_t>(files.size()),
                    .rows_per_file = layout.rows_per_file};
  std::map<std::uint32_t, std::uint32_t> first_files;
  for (std::uint32_t file = 0; file < files.size(); ++file) first_files.emplace(files[file]->part, file);
  dispatch.parts = static_cast<std::uint32_t>(first_files.size());
  for (const std::uint32_t part : pass.part_of_bucket)
    dispatch.file_of_bucket.push_back(first_files.contains(part) ? first_files[part] : dispatch.files);
  dispatch.items_of_file.resize(files.size(), {0, layout.has_shards() ? 0 : dispatch.items()});
  if (!layout.has_shards()) return dispatch;

  const Block counts =
      run(job, CountRows{dispatch.stream, dispatch.file_of_bucket, dispatch.files}, dispatch.stream.homes());
  std::vector<std::uint64_t> so_far(files.size());
  for (std::size_t item = 0; item < counts.size(); ++item) {
    Array<FileRows> own(counts[item].as<FileRows>());
    if (layout.inputs.empty()) {
      for (auto& [file, rows] : own) {
        rows = std::exchange(so_far[file], so_far[file] + rows);
        for (std::uint64_t shard = rows / layout.rows_per_file; shard * layout.rows_per_file < so_far[file]; ++shard)
          include(item, dispatch.items_of_file[file + shard]);
      }
      dispatch.rows_before.emplace_back(std::move(own));
    } else {
      dispatch.inputs.push_back(dispatch.stream.source.table->pieces[item].file);
      for (const auto& [file, rows] : own) {
        files[file + dispatch.inputs.back()]->rows += rows;
        include(item, dispatch.items_of_file[file + dispatch.inputs.back()]);
      }
    }
  }
  return dispatch;
}

void Dispatch::regroup(Job& job) {
  constexpr std::uint32_t most_segments = 512;
  constexpr std::uint64_t morsel_bytes = std::uint64_t{4} << 20;
  job.stage("sorting rows by part");
  const std::uint32_t each = std::max(64U, (files + most_segments - 1) / most_segments);
  const Exchange fragments{job.new_set(), stream.homes()};
  const auto sizes = run(job, Regroup{*this, each, fragments.set}, stream.homes());
  stream.close(job);
  for (std::uint32_t segment = 0; segment * each < files; ++segment) {
    const std::size_t first = morsels.size();
    std::uint64_t bytes = morsel_bytes;
    for (std::uint64_t item = 0; item < sizes.size(); ++item) {
      if (sizes[item][segment] == 0) continue;
      if (bytes >= morsel_bytes) morsels.push_back({segment, {item, item}});
      bytes = (bytes >= morsel_bytes ? 0 : bytes) + sizes[item][segment];
      morsels.back().senders.end = item + 1;
    }
    std::fill_n(&items_of_file[segment * each], std::min(each, files - segment * each), Range{first, morsels.size()});
  }
  sorted = fragments;
  segment_files = each;
}

void Dispatch::close(Job& job) const { sorted ? job.release(sorted->set) : stream.close(job); }

std::size_t Dispatch::files_at_once() const {
  if (sorted) return segment_files;
  return stream.assignment.is_in_order() && !stream.segments ? 1 : parts;
}

std::vector<Need> Dispatch::needs(std::size_t item) const {
  return sorted ? sorted->needs(morsels[item].segment, morsels[item].senders) : stream.needs(item);
}

RowStream::Batch Dispatch::read(const Work& work, std::size_t item, Block fetched) const {
  if (!sorted) {
    RowStream::Batch batch = stream.read(work, item, std::move(fetched));
    find_files(item, batch.buckets);
    return batch;
  }
  FragmentReader reader(fetched);
  const Values numbers = reader.next_column();
  RowStream::Batch batch{reader.rest(stream.source.has_records()), Array<std::uint32_t>(numbers.size())};
  std::ranges::copy(numbers.integers, batch.buckets.begin());
  return batch;
}

std::optional<std::uint32_t> Dispatch::sole_file(std::size_t item) const {
  const auto bucket = sorted ? std::nullopt : stream.sole_bucket(item);
  if (!bucket || (file_of_bucket[*bucket] != files && files != parts)) return std::nullopt;
  return file_of_bucket[*bucket];
}

void Dispatch::find_files(std::size_t item, Array<std::uint32_t>& buckets) const {
  if (file_of_bucket.size() != files || !std::ranges::equal(file_of_bucket, std::views::iota(0U, files))) {
    for (std::uint32_t& bucket : buckets) bucket = file_of_bucket[bucket];
  }
  for (std::size_t row = 0; row < buckets.size() && !inputs.empty(); ++row)
    buckets[row] += buckets[row] == files ? 0 : inputs[item];
  if (rows_per_file == 0) return;

  struct Shard {
    std::uint32_t file;
    std::uint64_t room;
  };
  Array<Shard> shards(files + std::size_t{1});
  shards[files] = {files, UINT64_MAX};
  for (const auto& [file, rows] : rows_before[item].as<FileRows>())
    shards[file] = {static_cast<std::uint32_t>(file + rows / rows_per_file), rows_per_file - rows % rows_per_file};
  for (std::uint32_t& bucket : buckets) {
    Shard& shard = shards[bucket];
    bucket = shard.file;
    if (--shard.room == 0) shard = {shard.file + 1, rows_per_file};
  }
}

CLEAVE_SERIALIZE(Dispatch, stream, files, parts, file_of_bucket, inputs, rows_per_file, rows_before, sorted,
                 segment_files, morsels)

}  // namespace cleave::core
