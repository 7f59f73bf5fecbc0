#pragma once

// `--per` for a key whose rows would not fit one thread. Its cuts are found first, and each row then finds its own
// bucket where it lies.

#include "split/methods/time.h"

namespace cleave::core {

/// How the rows of each key are cut. A bucket is block × `reaches` + the gaps that its rows lie in. The last bucket has
/// the rows without a time.
struct KeyCutting {
  std::uint32_t timeless() const { return blocks * reaches; }
  /// How many of a key's rows go to a block after the first.
  std::uint64_t rows_of(std::uint32_t block, std::uint64_t all) const;
  /// `gaps` are those before the later blocks that have rows, or are followed by some, from the last block down.
  std::uint32_t bucket_of(std::uint32_t block, std::uint64_t time, std::span<const Range> gaps) const {
    // It may tie with the next cut, and still lie in the gap before a later one.
    std::uint32_t reach = 0;
    for (auto next = gaps.rbegin(); next != gaps.rend() && time >= next->begin && reach + 1 < reaches; ++next) {
      if (time < next->end) reach = std::min<std::uint32_t>(next - gaps.rbegin() + 1, reaches - 1);
    }
    return block * reaches + reach;
  }

  Shares ratios{};
  std::vector<std::uint64_t> last{};
  std::optional<Gap> gap{};
  std::uint32_t blocks = 0;
  std::uint32_t reaches = 1;
};

inline void add_each(std::span<TimeRange> buckets, std::span<const TimeRange> more) {
  for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) buckets[bucket].add(more[bucket]);
}

struct KeyBuckets {
  /// A column beside the rows, and the times of each bucket.
  KeyFrame buckets;
  std::vector<TimeRange> found;
};

/// `times` are those of one key.
KeyBuckets cut_giant_key(Job& job, const KeyFrame& times, const KeyCutting& cutting);

}  // namespace cleave::core
