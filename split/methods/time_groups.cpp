// A split by time that also keeps groups apart.

#include <algorithm>

#include "base/radix_sort.h"
#include "frame/chunk.h"
#include "split/audit/time_ranges.h"
#include "split/keys/key_index.h"
#include "split/keys/map_chunks.h"
#include "split/methods/time.h"
#include "split/plan.h"

namespace cleave::core {
namespace {

/// A group's rows in one bucket of the cut.
struct Visit {
  std::uint32_t group;
  std::uint32_t bucket;
  /// Its number in the index of the visits.
  std::uint32_t number;
};

KeyIndex index_visits(Job& job, const KeyFrame& times, const Assignment& cut, const RowClasses& groups) {
  const auto pair_up = [](ChunkInput& chunk, std::uint64_t buckets) {
    Values both = decode(chunk.columns[0]);
    const Array<std::uint32_t> bucket = decode_ids(chunk.columns[1]);
    for (std::size_t row = 0; row < bucket.size(); ++row)
      both.integers[row] = static_cast<std::int64_t>(both.integers[row] * buckets + bucket[row]);
    return Block{encode(both)};
  };
  const KeyFrame numbers = times.with(groups.numbers(job));
  const KeyFrame pairs = map_chunks<"split.pair_visits">(pair_up, std::uint64_t{cut.sizes.size()})
                             .store(job, {numbers, times.with(*cut.column)}, numbers.schema());
  job.release(numbers.frame.set);
  KeyIndex index = KeyIndex::build(job, pairs);
  job.release(pairs.frame.set);
  return index;
}

/// Group by group, and in the order of time.
Array<Visit> sorted_visits(const KeyIndex& index, std::uint64_t buckets) {
  const Values pairs = index.values(0);
  Array<Visit> visits(index.size());
  for (std::uint32_t number = 0; number < visits.size(); ++number) {
    const auto pair = static_cast<std::uint64_t>(pairs.integers[number]);
    visits[number] = {static_cast<std::uint32_t>(pair / buckets), static_cast<std::uint32_t>(pair % buckets), number};
  }
  radix_sort(visits, [buckets](const Visit& visit) { return visit.group * buckets + visit.bucket; });
  return visits;
}

/// Whether the last of these visits is one whose rows have returned.
bool is_return(std::span<const Visit> visits, std::span<const TimeBucket> buckets, const TimeOptions& options,
               bool as_pairs) {
  const TimeBucket& own = buckets[visits.back().bucket];
  if (own.block == 0 || (as_pairs ? own.block : own.part()) == Pass::nowhere) return false;
  for (auto earlier = visits.rbegin() + 1; earlier != visits.rend() && earlier->group == visits.back().group;
       ++earlier) {
    const TimeBucket& other = buckets[earlier->bucket];
    if (as_pairs ? other.trains(own.block - 1, options.window) : other.part() < own.part()) return true;
  }
  return false;
}

}  // namespace

TimeBuckets keep_groups_apart(Job& job, const KeyFrame& times, const TimeBuckets& cut, const RowClasses& groups,
                              const TimeOptions& options, const SplitSpec& spec) {
  const KeyIndex index = index_visits(job, times, cut.assignment, groups);
  job.stage("keeping groups apart");
  std::vector<TimeBucket> halves;
  for (const TimeBucket& bucket : cut.buckets) {
    halves.push_back({bucket.block, bucket.gaps});
    halves.push_back({.block = bucket.block, .gaps = bucket.gaps, .has_returned = true});
  }
  std::vector<std::uint64_t> sizes(halves.size());
  Array<std::uint32_t> half_of_visit(index.size());
  const Array<Visit> visits = sorted_visits(index, cut.buckets.size());
  for (std::size_t i = 0; i < visits.size(); ++i) {
    const Visit& visit = visits[i];
    const std::uint32_t half =
        2 * visit.bucket + (is_return({visits.data(), i + 1}, cut.buckets, options, spec.pairs) ? 1 : 0);
    half_of_visit[visit.number] = half;
    sizes[half] += index.sizes[visit.number];
    halves[half].groups.push_back(visit.group);
  }
  const FrameInfo column = index.translate(job, half_of_visit);
  job.release(index.run_ids.set);
  for (const auto& [half, range] : find_time_ranges(job, column, times, halves.size())) halves[half].times = range;
  return {Assignment::stored(column, std::move(sizes)), std::move(halves), cut.why_empty};
}

Json group_facts(std::span<const TimeBucket> all, std::span<const std::uint32_t> buckets) {
  Array<std::uint32_t> groups;
  std::uint64_t lost = 0;
  for (const std::uint32_t bucket : buckets) {
    groups.append(all[bucket].groups);
    if (!all[bucket].has_returned && !std::ranges::binary_search(buckets, bucket + 1))
      lost += all[bucket + 1].times.rows;
  }
  radix_sort(groups, [](std::uint32_t group) { return std::uint64_t{group}; });
  Json facts{{"groups", std::unique(groups.begin(), groups.end()) - groups.begin()}};
  if (lost > 0) facts["rows_lost"] = lost;
  return facts;
}

}  // namespace cleave::core
