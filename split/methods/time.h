#pragma once

// What the two ways of cutting by time share: the table as a whole, and each key apart.

#include "split/keys/time_key.h"
#include "split/methods/split_method.h"

namespace cleave::core {

struct TimeOptions {
  std::vector<std::string> columns{};
  std::vector<Instant> cuts{};
  std::optional<Instant> gap{};
  std::vector<std::string> per{};
  std::vector<std::uint64_t> last{};
  std::uint64_t window = UINT64_MAX;
};

/// Rows that are alike in how they stand to the cuts.
struct TimeBucket {
  /// How many cuts lie before them, or Pass::nowhere if they have no time.
  std::uint32_t block = 0;
  /// How many of the following cuts have these rows inside their gap. The pair of such a cut does not train on them.
  std::uint32_t gaps = 0;
  TimeRange times{};
};

struct TimeBuckets {
  Assignment assignment;
  std::vector<TimeBucket> buckets;
  std::string why_empty;
};

TimeBuckets cut_each_key(Job& job, const KeyFrame& times, const KeyFrame& per, const TimeOptions& options,
                         const SplitSpec& spec);

}  // namespace cleave::core
