#include "split/methods/time.h"

#include <tuple>

#include "base/text.h"
#include "split/audit/audit.h"
#include "split/keys/ordinals.h"
#include "split/keys/tally.h"
#include "split/methods/groups.h"

namespace cleave::core {
namespace {

/// The rank of the first time of each part but the first. One past the last time stands for none.
std::vector<std::size_t> nearest_boundaries(const Tally& times, const SplitSpec& spec) {
  const std::vector<std::uint64_t> sizes = spec.sizes.resolve(times.total());
  const auto must_fill = [&](std::uint64_t size) { return size > 0 || !spec.allow_empty; };
  std::size_t to_fill = std::ranges::count_if(sizes, must_fill);
  const bool enough = times.size() >= to_fill;
  std::vector<std::size_t> boundaries;
  std::uint64_t target = 0;
  for (std::size_t part = 0, previous = 0; part + 1 < sizes.size(); previous = boundaries[part++]) {
    target += sizes[part];
    std::size_t nearest = times.rank_reaching(target);
    if (nearest > 0 && target - times.before(nearest - 1) <= times.before(nearest) - target) --nearest;
    const std::size_t least = must_fill(sizes[part]) ? 1 : 0;
    to_fill -= least;
    boundaries.push_back(enough ? std::clamp(nearest, previous + least, times.size() - to_fill) : nearest);
  }
  return boundaries;
}

std::string why_empty(const KeyFrame& column, const Tally& times, const TimeOptions& options) {
  const auto shown = [&](std::uint64_t ordinal) { return ordinal_json(column.field().type, ordinal).dump(); };
  return cat(
      "the table has ", count_of(times.size(), "distinct time"),
      times.size() == 0 ? "" : cat(", from ", shown(times.ordinal(0)), " to ", shown(times.ordinal(times.size() - 1))),
      "; change the ", options.cuts.empty() ? "sizes" : "cuts", options.gap ? " or the gap" : "");
}

TimeBuckets cut_whole_table(Job& job, const KeyFrame& column, const TimeOptions& options, const SplitSpec& spec) {
  const Tally times = Tally::of_rows(job, column);
  if (spec.folds > times.size())
    fail(count_of(spec.folds, "fold"), " need as many distinct times, but the table has ", with_commas(times.size()));
  // Cuts and the starts of their gaps, as ranks among the distinct times.
  std::vector<std::size_t> cuts = options.cuts.empty() ? nearest_boundaries(times, spec) : std::vector<std::size_t>{};
  std::vector<std::size_t> gaps = cuts;
  if (options.gap) {
    const Gap gap = gap_in(column.field(), *options.gap);
    for (std::size_t& rank : gaps)
      rank = rank == times.size() ? rank : times.rank_of(gap.start_before(times.ordinal(rank)));
  }
  for (const Instant& cut : options.cuts) {
    cuts.push_back(times.rank_of(ordinal_from(column.field(), cut, std::nullopt)));
    gaps.push_back(times.rank_of(ordinal_from(column.field(), cut, options.gap)));
  }

  // Bucket 0 has the rows without a time, and each other bucket the times from one edge to the next.
  std::set<std::size_t> edges{0, times.size()};
  edges.insert(cuts.begin(), cuts.end());
  edges.insert(gaps.begin(), gaps.end());
  std::vector<std::uint64_t> bounds;
  std::vector<std::uint64_t> sizes{times.missing()};
  std::vector<TimeBucket> buckets{{Pass::nowhere}};
  for (auto edge = edges.begin(); *edge < times.size();) {
    const std::size_t begin = *edge++;
    const auto passed = [begin](const std::vector<std::size_t>& ranks) {
      return static_cast<std::uint32_t>(std::ranges::upper_bound(ranks, begin) - ranks.begin());
    };
    bounds.push_back(times.ordinal(begin));
    sizes.push_back(times.before(*edge) - times.before(begin));
    buckets.push_back(
        {passed(cuts), passed(gaps) - passed(cuts), {times.ordinal(begin), times.ordinal(*edge - 1), sizes.back()}});
  }
  return {Assignment::stored(classify(job, column, std::move(bounds), 0), std::move(sizes)), std::move(buckets),
          why_empty(column, times, options)};
}

BucketAssignment with_meaning(TimeBuckets cut, const DataType& type, std::uint64_t window, bool has_groups) {
  const auto all = std::make_shared<const TimeBuckets>(std::move(cut));
  const auto facts_of = [all, type, has_groups](std::span<const std::uint32_t> buckets) {
    Json facts = has_groups ? group_facts(*all, buckets) : Json::object();
    TimeRange times;
    for (const std::uint32_t bucket : buckets) times.add(all->buckets[bucket].times);
    if (times.rows > 0)
      facts.update({{"first_time", ordinal_json(type, times.first)}, {"last_time", ordinal_json(type, times.last)}});
    return facts;
  };
  const auto part_of = [all](std::uint32_t bucket) { return all->buckets[bucket].part(); };
  const auto side_of = [all, window](std::uint32_t bucket, std::uint32_t fold) -> std::uint32_t {
    if (all->buckets[bucket].tests(fold)) return BucketAssignment::test;
    if (all->buckets[bucket].trains(fold, window)) return BucketAssignment::train;
    return Pass::nowhere;
  };
  return {all->assignment, facts_of, part_of, side_of};
}

class TimeMethod final : public SplitMethod {
 public:
  std::string_view name() const override { return "time"; }
  std::vector<std::string_view> combines_with() const override { return grouping_method_names(); }
  bool uses_seed() const override { return false; }
  bool is_chronological() const override { return true; }
  std::vector<SummaryColumn> summary() const override {
    return {{"first_time", "from"}, {"last_time", "to"}, {"rows_lost", "lost", SummaryColumn::Shown::as_count}};
  }

  void declare(OptionSet& options, SplitSpec& spec) override {
    options.list(Takes::columns, name(), options_.columns, "COL", "earlier times go to earlier parts");
    options.subsection("Time");
    options.text("cuts", cuts_, "LIST", "in place of sizes: the times that start the next parts");
    options.add(Takes::text, "gap", "LENGTH", "set aside the rows just before each cut, such as 7d",
                [this](const std::string& text) { options_.gap = Instant::of_gap(text); });
    options.columns("per", options_.per, "each key's rows are cut by time");
    options.add(Takes::text, "last", "LIST", "in place of sizes: each key's last K, or V,K, rows",
                [this](const std::string& list) { parse_last(list); });
    options.count("window", options_.window, "W", "a pair trains on its last W blocks", 1);
    options.exclusive({"ratios", "sizes", "test", "folds", "cuts", "last"}, "each gives all the sizes");
    options.exclusive({"cuts", "per"}, cat(option("cuts"), " are the same for all keys, so leave out ", option("per")));
    for (const std::string_view grouping : grouping_method_names())
      options.exclusive({grouping, "per"}, "the first keeps each key in one part, and the second cuts it across them");
    options.needs({"cuts", "gap", "per", "window"}, "time");
    options.needs({"last"}, "per");
    options.needs({"window"}, "pairs");
    options.finally([this, &spec] {
      if (!options_.columns.empty()) settle_sizes(spec);
    });
  }

  void add_keys(std::span<const std::string> table, std::vector<KeyColumn>& keys) const override {
    add_key_columns(table, options_.columns, false, keys);
    add_key_columns(table, options_.per, false, keys);
  }

  Assigner assigner(Job& job, const Keys& keys, const SplitSpec& spec) const override {
    const KeyFrame times = time_key(job, keys.find(options_.columns), spec.date_format);
    TimeBuckets cut = options_.per.empty() ? cut_whole_table(job, times, options_, spec)
                                           : cut_each_key(job, times, keys.find(options_.per), options_, spec);
    const auto timeless = std::ranges::find(cut.buckets, Pass::nowhere, &TimeBucket::block) - cut.buckets.begin();
    if (const std::uint64_t rows = cut.assignment.sizes[timeless]; rows > 0)
      job.observer().note(cat("set ", count_of(rows, "row"), " without a time aside"));
    Assigner assigner{{}, cut.why_empty};
    const std::optional<Classes> groups = groups_of(job, keys, spec);
    if (groups) {
      cut = keep_groups_apart(job, times, cut, *groups, options_, spec);
      assigner.why_empty = cat("it has no row of a group that is new in it; ", cut.why_empty);
      assigner.facts["groups"] = groups->size();
    }
    assigner.assign = [buckets = with_meaning(std::move(cut), times.field().type, options_.window, groups.has_value())](
                          std::uint64_t /*seed*/) { return buckets; };
    return assigner;
  }

  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override {
    if (!checks.time.empty() || in_parts("per", options_.per) != options_.per) return;
    checks.time = in_parts(name(), options_.columns);
    checks.per = options_.per;
  }

 private:
  void parse_last(const std::string& list) {
    for (const std::string& text : split_at(list, ',')) {
      options_.last.push_back(parse_count(trim(text)).value_or(0));
      if (options_.last.back() == 0)
        fail_usage(option("last"), " takes counts of rows from 1 up, such as 1 or 2,1, not ", quote(text));
    }
  }

  void parse_cuts(const std::string& list, const std::string& date_format) {
    for (const std::string& text : split_at(list, ',')) {
      const Instant cut = Instant::of_cut(text, date_format);
      const Instant* before = options_.cuts.empty() ? nullptr : &options_.cuts.back();
      if (before != nullptr && (cut.is_time != before->is_time ||
                                std::tie(cut.billionths, cut.number) <= std::tie(before->billionths, before->number)))
        fail_usage(option("cuts"), " must ascend, but ", quote(text), " does not come after ", quote(before->text));
      options_.cuts.push_back(cut);
    }
  }

  /// With cuts or last rows, only the number of the sizes counts.
  void settle_sizes(SplitSpec& spec) {
    if (cuts_) parse_cuts(*cuts_, spec.date_format);
    if (const std::size_t cuts = options_.cuts.size() + options_.last.size(); cuts > 0)
      spec.sizes = Sizes::equal(cuts + 1);
    if (spec.pairs) spec.sizes = Sizes::equal(spec.folds + 1);
    if (!options_.per.empty() && !spec.sizes.shares())
      fail_usage(option("per"), " takes ratios, or counts for each key with ", option("last"));
  }

  TimeOptions options_;
  std::optional<std::string> cuts_;
};

}  // namespace

std::unique_ptr<SplitMethod> time_method() { return std::make_unique<TimeMethod>(); }

}  // namespace cleave::core
