#include "split/keys/row_classes.h"

#include <algorithm>
#include <numeric>

#include "frame/chunk.h"
#include "mrtask/task.h"

namespace cleave::core {
namespace {

/// The driver merges the runs' keys alone, so more runs would only move work to it.
constexpr std::size_t most_runs_on_a_node = 8;

struct Translate {
  static constexpr std::string_view name = "split.translate";
  FrameInfo ids;
  std::vector<Run> runs;
  /// For each run, a chunk with the new number of each of its own.
  Block tables;

  SetId set = 0;
  Keep keep = Keep::while_room;

  std::vector<Need> needs(std::size_t chunk) const { return {ids.need(chunk)}; }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    const auto run = std::ranges::upper_bound(runs, chunk, {}, [](const Run& each) { return each.chunks.end; });
    work.put(set, chunk, {take(tables[run - runs.begin()], decode_ids(inputs.front()))}, keep);
  }
  void serialize(auto& archive) { archive(ids, runs, tables, set, keep); }
};

}  // namespace

std::vector<Run> runs_of(const Job& job, const FrameInfo& frame) {
  std::vector<Run> runs;
  const std::vector<NodeId>& homes = frame.homes;
  for (std::size_t begin = 0, end = 0; begin < homes.size(); begin = end) {
    while (end < homes.size() && homes[end] == homes[begin]) ++end;
    const std::size_t count =
        std::min({end - begin, std::size_t{job.member(homes[begin]).threads}, most_runs_on_a_node});
    for (std::size_t i = 0; i < count; ++i) {
      runs.push_back({{begin + (end - begin) * i / count, begin + (end - begin) * (i + 1) / count}, homes[begin]});
    }
  }
  return runs;
}

std::vector<NodeId> nodes_of(std::span<const Run> runs) {
  std::vector<NodeId> nodes;
  for (const Run& run : runs) nodes.push_back(run.node);
  return nodes;
}

FrameInfo RowClasses::translate(Job& job, std::span<const std::uint32_t> by_class) const {
  Translate task{run_ids, runs, {}, job.new_set(), keep};
  const std::uint32_t largest = by_class.empty() ? 0 : std::ranges::max(by_class);
  for (const RunClasses& own : run_classes) {
    Array<std::uint32_t> table(own.ids.size());
    std::ranges::transform(own.ids, table.begin(), [&](std::uint32_t id) { return by_class[id]; });
    task.tables.push_back(encode_ids(table, largest));
  }
  FrameInfo translated = run_ids.beside(task.set, run_ids.schema);
  run(job, std::move(task), run_ids.homes);
  return translated;
}

FrameInfo RowClasses::numbers(Job& job) const {
  Array<std::uint32_t> same(size());
  std::iota(same.begin(), same.end(), 0);
  return translate(job, same);
}

void RowClasses::add_run(Array<std::uint32_t> ids, Buffer counts, std::size_t classes) {
  sizes.resize(classes, 0);
  for (std::size_t i = 0; i < ids.size(); ++i) sizes[ids[i]] += counts.as<std::uint64_t>()[i];
  run_classes.push_back({std::move(ids), std::move(counts)});
}

}  // namespace cleave::core
