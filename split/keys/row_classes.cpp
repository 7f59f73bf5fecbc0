#include "split/keys/row_classes.h"

#include <algorithm>
#include <numeric>

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

/// Each run has a table of its keys, and the tables must be merged. More runs would only add to that.
constexpr std::size_t most_runs_on_a_node = 8;

struct Translate {
  static constexpr std::string_view name = "split.translate";
  FrameInfo ids;
  Renumbering renumbering;
  SetId set = 0;
  Keep keep = Keep::while_room;

  std::vector<Need> needs(std::size_t chunk) const { return {ids.need(chunk)}; }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    work.put(set, chunk, {renumbering.of(chunk, inputs.front())}, keep);
  }
  void serialize(auto& archive) { archive(ids, renumbering, set, keep); }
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

Renumbering RowClasses::renumbering(const Job& job, std::span<const std::uint32_t> by_class) const {
  Renumbering tables;
  for (const Run& run : runs) tables.ends.push_back(run.chunks.end);
  const std::uint32_t largest = by_class.empty() ? 0 : std::ranges::max(by_class);
  for (const RunClasses& own : run_classes) {
    Array<std::uint32_t> table(own.ids.size());
    job.in_slices(table.size(), Job::cheap_items, [&](Range slice) {
      for (std::size_t i = slice.begin; i < slice.end; ++i) table[i] = by_class[own.ids[i]];
    });
    tables.tables.push_back(encode_ids(table, largest));
  }
  return tables;
}

FrameInfo RowClasses::translate(Job& job, std::span<const std::uint32_t> by_class) const {
  Translate task{run_ids, renumbering(job, by_class), job.new_set(), keep};
  FrameInfo translated = run_ids.beside(task.set, run_ids.schema);
  run(job, std::move(task), run_ids.homes);
  return translated;
}

FrameInfo RowClasses::numbers(Job& job) const {
  Array<std::uint32_t> same(size());
  std::iota(same.begin(), same.end(), 0);
  return translate(job, same);
}

}  // namespace cleave::core
