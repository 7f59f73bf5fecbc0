#pragma once

// What the ways of cutting by time share: the table as a whole, with or without groups, and each key apart.

#include "split/keys/classes.h"
#include "split/keys/time_key.h"
#include "split/methods/split_method.h"
#include "split/plan.h"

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
  /// Their part, where there are no pairs.
  std::uint32_t part() const { return gaps > 0 || has_returned ? Pass::nowhere : block; }
  /// With pairs there is one block more than there are folds: fold i tests on block i + 1, and trains on those before.
  bool tests(std::uint32_t fold) const { return block == fold + 1 && !has_returned; }
  bool trains(std::uint32_t fold, std::uint64_t window) const {
    return block <= fold && block + gaps <= fold && fold - block < window;
  }

  /// How many cuts lie before them, or Pass::nowhere if they have no time.
  std::uint32_t block = 0;
  /// How many of the following cuts have these rows inside their gap. The pair of such a cut does not train on them.
  std::uint32_t gaps = 0;
  TimeRange times{};
  /// Their group has a row in an earlier part. With pairs, that is the training part of the pair that would test them.
  bool has_returned = false;
};

struct TimeBuckets {
  Assignment assignment;
  std::vector<TimeBucket> buckets;
  std::string why_empty;
  /// Where there are groups: for each bucket the kinds of group that have rows in it, and the groups of each kind.
  std::vector<std::vector<std::uint32_t>> kinds_in{};
  std::vector<std::uint64_t> groups_of_kind{};
};

TimeBuckets cut_each_key(Job& job, const KeyFrame& times, const KeyFrame& per, const TimeOptions& options,
                         const SplitSpec& spec);

/// Halves each bucket of a cut of the whole table: bucket 2b + 1 gets the rows of b that have returned, and 2b the
/// rest.
TimeBuckets keep_groups_apart(Job& job, const KeyFrame& times, const TimeBuckets& cut, const Classes& groups,
                              const TimeOptions& options, const SplitSpec& spec);
/// For a part that has these buckets of the result: its groups, and the rows that it lost.
Json group_facts(const TimeBuckets& cut, std::span<const std::uint32_t> buckets);

}  // namespace cleave::core
