#include "split/keys/batches.h"

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

struct TellMemory {
  static constexpr std::string_view name = "split.tell_memory";

  std::uint64_t map(Work& work, std::size_t /*item*/, const Block& /*inputs*/) const {
    return work.budget()->limit() / work.threads();
  }
  void serialize(auto& /*archive*/) {}
};

}  // namespace

std::uint32_t receivers_for(const Job& job, const FrameInfo& frame) {
  return static_cast<std::uint32_t>(std::max(batches_for(frame.layout.rows()), job.nodes().size()));
}

std::uint64_t memory_of_a_thread(Job& job) { return std::ranges::min(run(job, TellMemory{}, job.nodes())); }

std::vector<Run> batches_of(const FrameInfo& frame) {
  const std::vector<std::uint64_t>& starts = frame.layout.starts;
  const std::uint64_t size = batch_size_for(frame.layout.rows());
  std::vector<Run> batches;
  for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
    const bool continues = !batches.empty() && batches.back().node == frame.homes[chunk] &&
                           starts[chunk] - starts[batches.back().chunks.begin] < size;
    if (!continues) batches.push_back({{chunk, chunk}, frame.homes[chunk]});
    ++batches.back().chunks.end;
  }
  return batches;
}

SplitterSample sample_for_splitters(Job& job, const KeyFrame& column) {
  constexpr std::size_t samples_per_receiver = 64;
  if (batches_for(column.frame.layout.rows()) == 1) return {{}, samples_per_receiver};
  const auto sample_chunk = [](ChunkInput& chunk, std::uint64_t stride) {
    Array<std::uint32_t> rows;
    for (std::uint64_t row = stride - 1 - chunk.first_row % stride; row < rows_of(chunk.columns.front()); row += stride)
      rows.push_back(row);
    return rows.empty() ? Block{} : Block{take(chunk.columns.front(), rows)};
  };
  // An odd stride keeps out of step with most patterns in the rows.
  const std::uint64_t stride = batch_size_for(column.frame.layout.rows()) / samples_per_receiver | 1;
  std::vector<Block> chunks = map_chunks<"split.sample_values">(sample_chunk, stride).collect(job, {column});
  std::erase_if(chunks, [](const Block& block) { return block.empty(); });
  return {std::move(chunks), samples_per_receiver};
}

}  // namespace cleave::core
