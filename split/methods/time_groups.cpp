// A split by time that also keeps groups apart. Groups that have the same rows in each bucket of the cut fare alike.

#include <algorithm>

#include "base/radix_sort.h"
#include "frame/chunk.h"
#include "split/audit/time_ranges.h"
#include "split/keys/cross_count.h"
#include "split/keys/map_chunks.h"
#include "split/methods/time.h"
#include "split/plan.h"

namespace cleave::core {
namespace {

/// Whether a group's rows in the last of its buckets so far have returned. The buckets are in the order of time.
bool is_return(std::span<const CrossCount::Entry> visits, std::span<const TimeBucket> buckets,
               const TimeOptions& options, bool as_pairs) {
  const TimeBucket& own = buckets[visits.back().label];
  if (own.block == 0 || (as_pairs ? own.block : own.part()) == Pass::nowhere) return false;
  return std::any_of(visits.rbegin() + 1, visits.rend(), [&](const CrossCount::Entry& earlier) {
    const TimeBucket& other = buckets[earlier.label];
    return as_pairs ? other.trains(own.block - 1, options.window) : other.part() < own.part();
  });
}

/// The halves that each profile's rows are in, ascending.
struct Halves {
  /// A chunk with each group's profile.
  Buffer profile_of;
  std::vector<std::uint64_t> starts{0};
  std::vector<std::uint32_t> all{};
  std::uint32_t largest = 0;
};

FrameInfo halve_buckets(Job& job, const KeyFrame& groups, const KeyFrame& buckets, Halves halves) {
  const auto halve = [](ChunkInput& chunk, const Halves& known) {
    const Array<std::uint32_t> profiles = decode_ids(take(known.profile_of, decode_ids(chunk.columns[0])));
    Array<std::uint32_t> numbers = decode_ids(chunk.columns[1]);
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      const std::uint64_t* start = &known.starts[profiles[row]];
      numbers[row] = *std::lower_bound(known.all.data() + start[0], known.all.data() + start[1], 2 * numbers[row]);
    }
    return Block{encode_ids(numbers, known.largest)};
  };
  return map_chunks<"split.halve_buckets">(halve, std::move(halves))
      .store(job, {groups, buckets}, groups.schema())
      .frame;
}

}  // namespace

TimeBuckets keep_groups_apart(Job& job, const KeyFrame& times, const TimeBuckets& cut, const Classes& groups,
                              const TimeOptions& options, const SplitSpec& spec) {
  const KeyFrame numbers = times.with(groups.numbers(job));
  const CrossCount counts = CrossCount::of(job, numbers, groups.size(), *cut.assignment.column);
  job.stage("keeping groups apart");
  TimeBuckets apart{.assignment = {}, .buckets = {}, .why_empty = cut.why_empty};
  for (const TimeBucket& bucket : cut.buckets) {
    apart.buckets.push_back({bucket.block, bucket.gaps});
    apart.buckets.push_back({.block = bucket.block, .gaps = bucket.gaps, .has_returned = true});
  }
  std::vector<std::uint64_t> sizes(apart.buckets.size());
  apart.kinds_in.resize(sizes.size());
  Halves halves{encode_ids(counts.profile_of, counts.profiles.size())};
  halves.largest = static_cast<std::uint32_t>(sizes.size() - 1);
  for (const CrossCount::Profile& profile : counts.profiles) {
    const std::span<const CrossCount::Entry> visits = counts.of(profile);
    for (std::size_t i = 0; i < visits.size(); ++i) {
      const auto half = static_cast<std::uint32_t>(
          2 * visits[i].label + (is_return(visits.first(i + 1), cut.buckets, options, spec.pairs) ? 1 : 0));
      halves.all.push_back(half);
      sizes[half] += visits[i].rows * profile.classes;
      apart.kinds_in[half].push_back(apart.groups_of_kind.size());
    }
    halves.starts.push_back(halves.all.size());
    apart.groups_of_kind.push_back(profile.classes);
  }
  const FrameInfo column = halve_buckets(job, numbers, times.with(*cut.assignment.column), std::move(halves));
  for (const auto& [half, range] : find_time_ranges(job, column, times, sizes.size()))
    apart.buckets[half].times = range;
  apart.assignment = Assignment::stored(column, std::move(sizes));
  return apart;
}

Json group_facts(const TimeBuckets& cut, std::span<const std::uint32_t> buckets) {
  Array<std::uint32_t> kinds;
  std::uint64_t lost = 0;
  for (const std::uint32_t bucket : buckets) {
    kinds.append(cut.kinds_in[bucket]);
    if (!cut.buckets[bucket].has_returned && !std::ranges::binary_search(buckets, bucket + 1))
      lost += cut.buckets[bucket + 1].times.rows;
  }
  radix_sort(kinds, [](std::uint32_t kind) { return std::uint64_t{kind}; });
  std::uint64_t groups = 0;
  for (const std::uint32_t kind : std::span(kinds.begin(), std::unique(kinds.begin(), kinds.end())))
    groups += cut.groups_of_kind[kind];
  Json facts{{"groups", groups}};
  if (lost > 0) facts["rows_lost"] = lost;
  return facts;
}

}  // namespace cleave::core
