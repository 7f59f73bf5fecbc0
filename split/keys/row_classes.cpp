#include "split/keys/row_classes.h"

#include "frame/chunk.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {

std::vector<Run> runs_of(const Job& job, const FrameInfo& frame, std::size_t most_runs_on_a_node) {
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
  CLEAVE_ASSERT(by_class.size() >= size() && run_classes.size() == runs.size());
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
  const auto renumber = [](ChunkInput& chunk, const Renumbering& tables) {
    return Block{tables.of(chunk.number, chunk.columns.front())};
  };
  const ChunkCall call = map_chunks<"split.translate">(renumber, renumbering(job, by_class));
  return call.store(job, {{run_ids, {0}, keep}}, run_ids.schema).frame;
}

FrameInfo RowClasses::numbers(Job& job) const { return translate(job, first_numbers(size())); }

}  // namespace cleave::core
