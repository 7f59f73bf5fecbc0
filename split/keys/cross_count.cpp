#include "split/keys/cross_count.h"

#include <numeric>

#include "frame/chunk.h"
#include "frame/values.h"
#include "split/keys/key_index.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {

CrossCount CrossCount::of(Job& job, const KeyFrame& classes, std::size_t class_count, const FrameInfo& labels,
                          std::size_t label_count) {
  const auto pair_up = [](ChunkInput& chunk, std::size_t width) -> Block {
    Values both = decode(chunk.columns[0]);
    const Array<std::uint32_t> label = decode_ids(chunk.columns[1]);
    for (std::size_t row = 0; row < label.size(); ++row)
      both.integers[row] = static_cast<std::int64_t>(both.integers[row] * width + label[row]);
    return {encode(both)};
  };
  const KeyFrame pairs = map_chunks<"split.pair_up">(pair_up, label_count)
                             .store(job, {classes.only(0), {labels, {0}}}, {{"", {Type::integer}}});
  const KeyIndex index = KeyIndex::build(job, pairs);
  job.release(pairs.frame.set);
  job.release(index.run_ids.set);
  const Values both = index.values(0);

  CrossCount counts{Array<std::uint64_t>(class_count + 2, 0), Array<Entry>(index.size())};
  for (const std::uint64_t pair : both.integers) ++counts.starts[pair / label_count + 2];
  std::partial_sum(counts.starts.begin(), counts.starts.end(), counts.starts.begin());
  for (std::size_t i = 0; i < index.size(); ++i) {
    const std::uint64_t pair = both.integers[i];
    counts.entries[counts.starts[pair / label_count + 1]++] = {static_cast<std::uint32_t>(pair % label_count),
                                                               index.sizes[i]};
  }
  CLEAVE_ASSERT(counts.starts[class_count] == index.size());
  return counts;
}

}  // namespace cleave::core
