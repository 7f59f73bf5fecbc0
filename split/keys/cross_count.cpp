#include "split/keys/cross_count.h"

#include <numeric>

#include "frame/chunk.h"
#include "frame/values.h"
#include "mrtask/runtime/task.h"
#include "split/keys/key_index.h"

namespace cleave::core {
namespace {

struct PairUp {
  static constexpr std::string_view name = "split.pair_up";

  KeyFrame classes;
  FrameInfo labels;
  std::uint64_t label_count = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {classes.needs(chunk).front(), labels.need(chunk)}; }

  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    Values both = decode(inputs[0]);
    const Array<std::uint32_t> label = decode_ids(inputs[1]);
    for (std::size_t row = 0; row < label.size(); ++row)
      both.integers[row] = static_cast<std::int64_t>(both.integers[row] * label_count + label[row]);
    work.put(set, chunk, {encode(both)}, classes.keep);
  }

  void serialize(auto& archive) { archive(classes, labels, label_count, set); }
};

}  // namespace

CrossCount CrossCount::of(Job& job, const KeyFrame& classes, std::size_t class_count, const FrameInfo& labels,
                          std::size_t label_count) {
  const KeyFrame pairs = classes.with(classes.numbers(job.new_set()));
  run(job, PairUp{classes, labels, label_count, pairs.frame.set}, pairs.frame.homes);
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
  return counts;
}

}  // namespace cleave::core
