// `--time`, for the table as a whole.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "mrtask/runtime/job.h"
#include "split/assignment.h"
#include "split/keys/keys.h"
#include "split/keys/ordinals.h"
#include "split/keys/time_key.h"
#include "split/methods/assigner.h"
#include "split/plan.h"
#include "split/split_spec.h"

namespace cleave::core {
namespace {

/// The first time of each part but the first. One past the last time stands for none.
std::vector<std::size_t> nearest_boundaries(const Tally& times, const SplitSpec& spec) {
  const std::vector<std::uint64_t> sizes = spec.sizes.resolve(times.before.back());
  const auto must_fill = [&](std::uint64_t size) { return size > 0 || !spec.allow_empty; };
  std::size_t to_fill = std::ranges::count_if(sizes, must_fill);
  const bool enough = times.size() >= to_fill;
  std::vector<std::size_t> boundaries;
  std::uint64_t target = 0;
  for (std::size_t part = 0, previous = 0; part + 1 < sizes.size(); previous = boundaries[part++]) {
    target += sizes[part];
    std::size_t nearest = std::ranges::lower_bound(times.before, target) - times.before.begin();
    if (nearest > 0 && target - times.before[nearest - 1] <= times.before[nearest] - target) --nearest;
    const std::size_t least = must_fill(sizes[part]) ? 1 : 0;
    to_fill -= least;
    boundaries.push_back(enough ? std::clamp(nearest, previous + least, times.size() - to_fill) : nearest);
  }
  return boundaries;
}

Drawn cut_times(Job& job, const KeyFrame& column, const Tally& times, const SplitSpec& spec) {
  // Cuts and the starts of their gaps, as ranks among the distinct times.
  std::vector<std::size_t> cuts = spec.cuts.empty() ? nearest_boundaries(times, spec) : std::vector<std::size_t>{};
  std::vector<std::size_t> gaps = cuts;
  if (spec.gap) {
    const Gap gap = gap_in(column.field(), *spec.gap);
    for (std::size_t& rank : gaps)
      rank = rank == times.size() ? rank : times.rank_of(gap.start_before(times.ordinals[rank]));
  }
  for (const Instant& cut : spec.cuts) {
    cuts.push_back(times.rank_of(ordinal_from(column.field(), cut, std::nullopt)));
    gaps.push_back(times.rank_of(ordinal_from(column.field(), cut, spec.gap)));
  }

  // Cell 0 has the rows without a time, and each other cell the times from one edge to the next.
  std::set<std::size_t> edges{0, times.size()};
  edges.insert(cuts.begin(), cuts.end());
  edges.insert(gaps.begin(), gaps.end());
  std::vector<std::uint64_t> bounds;
  std::vector<std::uint64_t> sizes{times.missing};
  std::vector<Lot> lots{{Pass::nowhere}};
  for (auto edge = edges.begin(); *edge < times.size();) {
    const std::size_t begin = *edge++;
    const auto passed = [begin](const std::vector<std::size_t>& ranks) {
      return static_cast<std::uint32_t>(std::ranges::upper_bound(ranks, begin) - ranks.begin());
    };
    bounds.push_back(times.ordinals[begin]);
    sizes.push_back(times.before[*edge] - times.before[begin]);
    lots.push_back({.block = passed(cuts),
                    .gaps = passed(gaps) - passed(cuts),
                    .times = {{times.ordinals[begin], times.ordinals[*edge - 1]}}});
  }
  Drawn drawn(Assignment::stored(classify(job, column, std::move(bounds), 0), std::move(sizes)));
  drawn.lots = std::move(lots);
  return drawn;
}

}  // namespace

Assigner assign_by_time(Job& job, const Keys& keys, const SplitSpec& spec) {
  const KeyFrame column = time_key(job, keys.find(spec.columns));
  const Tally times = Tally::of_rows(job, column);
  if (spec.folds > times.size())
    fail(count_of(spec.folds, "fold"), " need as many distinct times, but the table has ", with_commas(times.size()));
  if (times.missing > 0) job.observer().note(cat("set ", count_of(times.missing, "row"), " without a time aside"));
  const auto shown = [&](std::uint64_t ordinal) { return ordinal_json(column.field().type, ordinal).dump(); };
  return {[drawn = cut_times(job, column, times, spec)](std::uint64_t /*seed*/) { return drawn; },
          cat("the table has ", count_of(times.size(), "distinct time"),
              times.size() == 0 ? "" : cat(", from ", shown(times.ordinals[0]), " to ", shown(times.ordinals.back())),
              "; change the ", spec.cuts.empty() ? "sizes" : "cuts", spec.gap ? " or the gap" : ""),
          Json::object(), column.field().type};
}

}  // namespace cleave::core
