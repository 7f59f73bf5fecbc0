#include "split/methods/giant_keys.h"

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/map_chunks.h"
#include "split/keys/ordinals.h"
#include "split/keys/tally.h"

namespace cleave::core {
namespace {

/// A row's place in the order of time: rows with one time are ordered by their chunk, and within it by `tie`.
struct Moment {
  std::uint64_t time;
  std::uint64_t chunk;
  std::uint64_t tie;

  auto operator<=>(const Moment&) const = default;
};

/// The first cut at this time, or else the first later one.
std::size_t cut_from(std::span<const Moment> cuts, std::uint64_t time) {
  return std::ranges::lower_bound(cuts, time, {}, &Moment::time) - cuts.begin();
}

/// The first row of each block after the first, as far as there are rows.
std::vector<Moment> find_key_cuts(Job& job, const KeyFrame& times, const KeyCutting& cutting) {
  const Tally tally = Tally::of_rows(job, times);
  std::vector<Moment> cuts;
  std::uint64_t start = tally.total();
  for (std::uint32_t block = cutting.blocks; block-- > 1;) {
    start -= cutting.rows_of(block, tally.total());
    if (start == tally.total()) continue;
    const std::size_t rank = tally.rank_reaching(start + 1) - 1;
    cuts.push_back({tally.ordinal(rank), 0, start - tally.before(rank)});
  }
  std::ranges::reverse(cuts);

  const auto count_ties = [](ChunkInput& chunk, const std::vector<Moment>& all) {
    const Ordinals own(chunk.schema.front().type, chunk.columns.front());
    Array<std::uint32_t> ties(all.size(), 0);
    for (std::size_t row = 0; row < own.values.size(); ++row) {
      const std::size_t cut = cut_from(all, own.values[row]);
      if (cut < all.size() && all[cut].time == own.values[row] && !own.is_missing(row)) ++ties[cut];
    }
    return Block{Buffer(std::move(ties))};
  };
  const std::vector<Block> ties = map_chunks<"split.count_ties">(count_ties, cuts).collect(job, {times});
  for (Moment& cut : cuts) {
    const std::size_t first = cut_from(cuts, cut.time);
    const auto ties_here = [&] { return ties[cut.chunk].front().as<std::uint32_t>()[first]; };
    for (; cut.tie >= ties_here(); ++cut.chunk) cut.tie -= ties_here();
  }
  return cuts;
}

struct PlaceRowsOfKey {
  static constexpr std::string_view name = "split.place_rows_of_key";
  KeyFrame times;
  KeyCutting cutting;
  std::vector<Moment> cuts;
  std::vector<Range> gaps;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return times.needs(chunk); }
  std::vector<TimeRange> map(Work& work, std::size_t chunk, const Block& inputs) const {
    const Ordinals own(times.field().type, inputs.front());
    std::vector<TimeRange> found(cutting.timeless() + 1);
    std::vector<std::uint64_t> ties(cuts.size());
    Array<std::uint32_t> buckets(own.values.size(), cutting.timeless());
    for (std::size_t row = 0; row < buckets.size(); ++row) {
      const std::uint64_t time = own.values[row];
      if (own.is_missing(row)) {
        ++found.back().rows;
        continue;
      }
      std::size_t block = cut_from(cuts, time);
      if (block < cuts.size() && cuts[block].time == time)
        block = std::ranges::upper_bound(cuts, Moment{time, chunk, ties[block]++}) - cuts.begin();
      buckets[row] = cutting.bucket_of(block, time, std::span(gaps).first(gaps.empty() ? 0 : cuts.size() - block));
      found[buckets[row]].add({time, time, 1});
    }
    work.put(set, chunk, {encode_ids(buckets, cutting.timeless())}, times.keep);
    return found;
  }
  static void reduce(std::vector<TimeRange>& left, const std::vector<TimeRange>& right) { add_each(left, right); }
};

}  // namespace

std::uint64_t KeyCutting::rows_of(std::uint32_t block, std::uint64_t all) const {
  if (last.empty()) return ratios.floor_of(block, all);
  return Wide{all} > std::accumulate(last.begin(), last.end(), Wide{0}) ? last[block - 1] : 0;
}

KeyBuckets cut_giant_key(Job& job, const KeyFrame& times, const KeyCutting& cutting) {
  PlaceRowsOfKey task{times, cutting, find_key_cuts(job, times, cutting), {}, job.new_set()};
  for (auto cut = task.cuts.rbegin(); cutting.gap && cut != task.cuts.rend(); ++cut)
    task.gaps.push_back({cutting.gap->start_before(cut->time), cut->time});
  return {times.with(times.numbers(task.set)), run(job, task, times.frame.homes)};
}

}  // namespace cleave::core
