#include "split/extend/place_rows.h"

#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/extend/fill_parts.h"
#include "split/keys/classes.h"
#include "split/keys/map_chunks.h"
#include "split/keys/row_subset.h"
#include "split/methods/group_mix.h"
#include "split/methods/spread_groups.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t most_quotas = std::uint64_t{1} << 26;

/// Rows that have the same stratum and place.
struct Cohort {
  std::uint32_t stratum;
  std::uint32_t place;
  std::uint64_t rows;
};

/// A cohort as one run of chunks sees it.
struct CohortDraw {
  std::uint64_t rows;
  /// The rank, among the cohort's rows, of the next one.
  std::uint64_t rank;
  std::uint32_t place;
  /// For new rows: which of the strata that have any.
  std::uint32_t stratum;
};

struct DrawNewRows {
  static constexpr std::string_view name = "extend.draw_new_rows";
  FrameInfo ids;
  std::vector<Run> runs;
  /// For each run, a CohortDraw for each of its numbers.
  Block run_cohorts;
  /// For each stratum, the running sums of the new rows that the parts get.
  std::vector<std::vector<std::uint64_t>> ends;
  RowPlaces places;
  std::uint64_t key = 0;
  SetId set = 0;
  Keep keep = Keep::while_room;

  void map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    Array<CohortDraw> cohorts(run_cohorts[run].as<CohortDraw>());
    for (std::size_t chunk = runs[run].chunks.begin; chunk < runs[run].chunks.end; ++chunk) {
      work.throw_if_cancelled();
      Array<std::uint32_t> numbers = decode_ids(work.read(std::array{ids.need(chunk)}).front());
      for (std::uint32_t& number : numbers) {
        CohortDraw& cohort = cohorts[number];
        number = cohort.place;
        if (cohort.place != places.none()) continue;
        const std::uint64_t drawn = Permutation(cohort.rows, draw(key, cohort.stratum))(cohort.rank++);
        number = std::ranges::upper_bound(ends[cohort.stratum], drawn) - ends[cohort.stratum].begin();
      }
      work.put(set, chunk, {encode_ids(numbers, places.unused())}, keep);
    }
  }
};

struct CountMovedRows {
  static constexpr std::string_view name = "extend.count_moved_rows";
  Assignment assignment;
  std::vector<std::uint32_t> place_of_bucket;
  FrameInfo row_places;
  RowPlaces places;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = assignment.needs(chunk);
    all.insert(all.begin(), row_places.need(chunk));
    return all;
  }
  std::uint64_t map(Work& /*work*/, std::size_t chunk, Block inputs) const {
    const Array<std::uint32_t> buckets = assignment.buckets_of(chunk, inputs);
    const Array<std::uint32_t> old = decode_ids(inputs.front());
    std::uint64_t moved = 0;
    for (std::size_t row = 0; row < old.size(); ++row)
      moved += old[row] != places.none() && old[row] != place_of_bucket[buckets[row]] ? 1 : 0;
    return moved;
  }
  static void reduce(std::uint64_t& left, std::uint64_t right) { left += right; }
};

/// Extends one split. Its buckets are the parts, and then `unused`.
class Placer {
 public:
  Placer(Job& job, const SplitSpec& spec, const std::optional<Strata>& strata, RowPlaces places, std::uint64_t seed)
      : job_(job),
        spec_(spec),
        strata_(strata),
        stratum_count_(strata ? strata->size() : 1),
        places_(places),
        seed_(seed),
        sizes_(places.parts + 1),
        groups_in_(sizes_.size()),
        label_rows_(sizes_.size(), std::vector<std::uint64_t>(strata ? strata->listed.size() : 0)) {}

  BucketAssignment place(const KeyFrame& row_places, const std::optional<FollowedGroups>& groups) && {
    if (stratum_count_ * places_.parts > most_quotas) {
      fail(count_of(places_.parts, "part"), " and ", count_of(stratum_count_, "stratum", "strata"),
           " are too many to extend; ", option("like"), " splits the table afresh");
    }
    find_cohorts(groups ? groups->row_places : row_places);
    job_.stage("placing new rows");
    for (const Cohort& cohort : cohorts_) {
      if (cohort.place != places_.none()) count(cohort.stratum, cohort.place, cohort.rows);
    }
    if (groups && groups->joining > 0) set_aside(groups->joining);
    const auto kept = std::span(sizes_).first(places_.parts);
    targets_ = spec_.sizes.resolve(row_places.frame.layout.rows() - sizes_.back());
    room_ = fill_parts(kept, targets_);
    // Each extension draws afresh.
    seed_ = draw(seed_, std::reduce(kept.begin(), kept.end()));

    BucketAssignment buckets{groups ? place_groups(*groups) : place_rows()};
    buckets.facts_of = [label_rows = label_rows_, groups_in = groups_in_,
                        has_groups = groups.has_value()](std::span<const std::uint32_t> members) {
      Json facts = label_facts(label_rows, members);
      std::uint64_t held = 0;
      for (const std::uint32_t bucket : members) held += groups_in[bucket];
      if (has_groups) facts["groups"] = held;
      return facts;
    };
    buckets.side_of = [unused = places_.unused()](std::uint32_t bucket, std::uint32_t fold) -> std::uint32_t {
      if (bucket == unused) return Pass::nowhere;
      return bucket == fold ? BucketAssignment::test : BucketAssignment::train;
    };
    return buckets;
  }

 private:
  void find_cohorts(const KeyFrame& row_places) {
    const auto combine = [](ChunkInput& chunk, std::uint64_t places) {
      Values keys = decode(chunk.columns.front());
      const Array<std::uint32_t> strata = decode_ids(chunk.columns.back());
      for (std::size_t row = 0; row < strata.size(); ++row)
        keys.integers[row] += static_cast<std::int64_t>(strata[row] * places);
      return Block{encode(keys)};
    };
    const ChunkCall call = map_chunks<"extend.combine">(combine, std::uint64_t{places_.count()});
    index_ = KeyIndex::build(
        job_, strata_ ? call.store(job_, {row_places, row_places.with(strata_->numbers(job_))}, row_places.schema())
                      : row_places);
    for (const std::uint64_t key : index_.values(0).integers) {
      cohorts_.push_back({static_cast<std::uint32_t>(key / places_.count()),
                          static_cast<std::uint32_t>(key % places_.count()), index_.sizes[cohorts_.size()]});
    }
  }

  void count(std::uint32_t stratum, std::uint32_t bucket, std::uint64_t rows) {
    sizes_[bucket] += rows;
    if (!strata_ || strata_->listed.empty()) return;
    label_rows_[bucket][std::ranges::find(strata_->listed, stratum) - strata_->listed.begin()] += rows;
  }

  void set_aside(std::uint64_t rows) const {
    const std::string what = cat(count_of(rows, "new row"), " would join groups of two parts");
    if (std::ranges::count(spec_.names, unused_name, lower) > 0)
      fail(what, ", but the name ", quote(unused_name), ", which such rows get, is that of a part");
    job_.observer().warn(cat(what, ", and ", rows == 1 ? "goes" : "go", " to ", unused_name));
  }

  Assignment place_rows() {
    std::vector<GrowingStratum> growing;
    Array<std::uint32_t> strata;
    Array<std::uint32_t> among_growing(stratum_count_, UINT32_MAX);
    for (const Cohort& cohort : cohorts_) {
      if (cohort.place != places_.none()) continue;
      among_growing[cohort.stratum] = growing.size();
      growing.push_back({std::vector<std::uint64_t>(places_.parts), cohort.rows});
      strata.push_back(cohort.stratum);
    }
    for (const auto& [stratum, place, rows] : cohorts_) {
      if (place < places_.parts && among_growing[stratum] != UINT32_MAX)
        growing[among_growing[stratum]].kept[place] = rows;
    }
    auto quotas =
        fill_strata(growing, room_, targets_, key_for(seed_, Purpose::rounding), [this] { job_.throw_if_stopped(); });
    for (std::size_t i = 0; i < quotas.size(); ++i) {
      for (std::uint32_t part = 0; part < places_.parts; ++part) count(strata[i], part, quotas[i][part]);
      quotas[i] = ends_of(std::move(quotas[i]));
    }

    Block run_cohorts;
    Array<std::uint64_t> ranks(cohorts_.size(), 0);
    for (const auto& [ids, counts] : index_.run_classes) {
      Array<CohortDraw> own(ids.size());
      for (std::size_t i = 0; i < ids.size(); ++i) {
        const Cohort& cohort = cohorts_[ids[i]];
        own[i] = {cohort.rows, ranks[ids[i]], cohort.place, among_growing[cohort.stratum]};
        ranks[ids[i]] += counts.as<std::uint64_t>()[i];
      }
      run_cohorts.emplace_back(std::move(own));
    }
    FrameInfo buckets = index_.run_ids.beside(job_.new_set(), index_.run_ids.schema);
    run(job_,
        DrawNewRows{index_.run_ids, index_.runs, std::move(run_cohorts), std::move(quotas), places_,
                    key_for(seed_, Purpose::strata), buckets.set, index_.keep},
        nodes_of(index_.runs));
    return Assignment::stored(std::move(buckets), sizes_);
  }

  Assignment place_groups(const FollowedGroups& known) {
    groups_in_ = known.groups_in;
    const RowSubset fresh = RowSubset::with(job_, known.row_places, places_.none());
    if (fresh.rows() == 0) return Assignment::stored(known.row_places.frame, sizes_);
    const Classes groups = Classes::of(job_, fresh.narrow(job_, known.numbers));
    std::vector<std::int64_t> misses;
    for (std::size_t part = 0; part < places_.parts; ++part)
      misses.push_back(static_cast<std::int64_t>(sizes_[part] + room_[part] - targets_[part]));
    const GroupGoal goal{.groups = {}, .parts = room_, .misses = misses};
    const Assignment own = strata_ ? mix_new_groups(goal, fresh, groups) : split_new_groups(goal, groups);

    const auto renumber = [](ChunkInput& chunk, const Renumbering& tables) {
      return Block{tables.of(chunk.number, chunk.columns.front())};
    };
    const KeyFrame parts = map_chunks<"extend.renumber">(renumber, own.renumbering)
                               .store(job_, {known.numbers.with(own.column.value())}, known.numbers.schema());
    return Assignment::stored(fresh.replace(job_, parts, places_.unused()).frame, sizes_);
  }

  Assignment split_new_groups(GroupGoal goal, const Classes& groups) {
    if (groups.spread() != nullptr) {
      SpreadSplit split = split_spread_groups(job_, *groups.spread(), goal, seed_);
      for (std::uint32_t part = 0; part < places_.parts; ++part) {
        sizes_[part] += split.assignment.sizes[part];
        groups_in_[part] += split.groups[part];
      }
      return std::move(split.assignment);
    }
    goal.groups = groups.few()->sizes;
    const Array<std::uint32_t> part_of = split_groups(job_, goal, seed_);
    std::vector<std::uint64_t> rows(places_.parts);
    for (std::size_t group = 0; group < part_of.size(); ++group) {
      rows[part_of[group]] += goal.groups[group];
      sizes_[part_of[group]] += goal.groups[group];
      ++groups_in_[part_of[group]];
    }
    return groups.assign(job_, part_of, std::move(rows));
  }

  Assignment mix_new_groups(const GroupGoal& goal, const RowSubset& fresh, const Classes& groups) {
    Array<std::uint64_t> totals(stratum_count_, 0);
    std::vector<std::uint64_t> placed(places_.parts * stratum_count_);
    for (const Cohort& cohort : cohorts_) {
      if (cohort.place != places_.unused()) totals[cohort.stratum] += cohort.rows;
      if (cohort.place < places_.parts) placed[cohort.place * stratum_count_ + cohort.stratum] += cohort.rows;
    }
    // A label that only unused rows have must not divide by zero.
    std::ranges::replace(totals, 0, 1);
    const KeyFrame strata = fresh.narrow(job_, fresh.column().with(strata_->numbers(job_)));
    const GroupLabels labels{CrossCount::of(job_, strata.with(groups.numbers(job_)), groups.size(), strata.frame),
                             std::move(totals), placed};
    const Shares ratios = spec_.sizes.shares().value_or(Shares{targets_, ends_of(targets_).back()});
    const Array<std::uint32_t> part_of = mix_groups(goal, labels, ratios, seed_);
    std::vector<std::uint64_t> rows(places_.parts);
    for (std::size_t group = 0; group < part_of.size(); ++group) {
      for (const auto& [stratum, own] : labels.of(group)) count(stratum, part_of[group], own);
      rows[part_of[group]] += labels.rows_of(group);
      ++groups_in_[part_of[group]];
    }
    return groups.assign(job_, part_of, std::move(rows));
  }

  Job& job_;
  const SplitSpec& spec_;
  const std::optional<Strata>& strata_;
  std::uint64_t stratum_count_;
  RowPlaces places_;
  std::uint64_t seed_;
  KeyIndex index_;
  Array<Cohort> cohorts_;
  /// For each part: the size that it should have, and the new rows that would bring it nearest to that.
  std::vector<std::uint64_t> targets_;
  std::vector<std::uint64_t> room_;
  /// For each bucket: its rows so far, its groups, and its rows of each listed label.
  std::vector<std::uint64_t> sizes_;
  std::vector<std::uint64_t> groups_in_;
  std::vector<std::vector<std::uint64_t>> label_rows_;
};

}  // namespace

Assigner place_new_rows(Job& job, const Keys& keys, const SplitSpec& spec, std::span<const OldRowsInTable> splits,
                        RowPlaces places) {
  std::optional<Strata> strata;
  for (const auto& method : spec.methods) {
    if (!strata) strata = method->strata(job, keys);
  }
  std::vector<BucketAssignment> repeats;
  for (const OldRowsInTable& old : splits) {
    std::optional<FollowedGroups> groups;
    if (!group_columns(spec, keys.names).empty()) groups = FollowedGroups::find(job, keys, spec, old, places);
    repeats.push_back(Placer(job, spec, strata, places, spec.seed + repeats.size()).place(old.places, groups));
  }
  Assigner assigner{[repeats, first = spec.seed](std::uint64_t seed) { return repeats[seed - first]; },
                    "none of its old rows is left, and no new one is free to go there; add rows"};
  const Json whole = repeats.front().facts_of(first_numbers(places.parts + 1));
  if (whole.contains("groups")) assigner.facts["groups"] = whole["groups"];
  if (strata) assigner.facts.update(strata->facts(job));
  return assigner;
}

std::uint64_t count_moved_rows(Job& job, const BucketAssignment& buckets, const KeyFrame& row_places,
                               RowPlaces places) {
  std::vector<std::uint32_t> place_of_bucket;
  for (std::uint32_t bucket = 0; bucket < buckets.assignment.sizes.size(); ++bucket)
    place_of_bucket.push_back(std::min(buckets.part_of(bucket), places.unused()));
  return run(job, CountMovedRows{buckets.assignment, place_of_bucket, row_places.frame, places},
             row_places.frame.homes);
}

}  // namespace cleave::core
