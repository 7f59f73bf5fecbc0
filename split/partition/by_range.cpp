// `--range`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "base/random.h"
#include "base/text.h"
#include "frame/value_json.h"
#include "frame/value_order.h"
#include "frame/values.h"
#include "split/keys/key_index.h"
#include "split/keys/ordinals.h"
#include "split/partition/balance.h"
#include "split/partition/partition.h"

namespace cleave::core {
namespace {

/// Keys that have no ordinals, such as texts, stand for their ranks. Null counts as the first.
struct Ranked {
  Ranked(Job& job, KeyFrame& column)
      : index(KeyIndex::build(job, column)), order(index.sorted()), values(index.values(0)) {
    Array<std::uint32_t> ranks(order.size());
    for (std::uint32_t rank = 0; rank < order.size(); ++rank)
      ranks[order[rank]] = is_missing(values, order[rank]) ? 0 : rank;
    column = column.with(index.translate(job, ranks));
  }

  Json shown(std::uint64_t ordinal) const {
    return value_json(index.schema[0].type, values, order[ordinal ^ sign_bit]);
  }
  bool is_all_null() const { return order.size() == 1 && is_missing(values, 0); }

  KeyIndex index;
  Array<std::uint32_t> order;
  Values values;
};

/// The ordinal at which each range but the first starts.
std::vector<std::uint64_t> find_bounds(Tally& weights, const PartitionSpec& spec) {
  if (weights.size() == 0) return {};
  for (std::uint64_t& sum : std::span(weights.before).subspan(1)) sum += weights.missing;
  KeyLine line{.before = weights.before, .length = weights.size(), .widest = weights.size()};
  if (spec.max_width) {
    const Wide span = Wide{weights.ordinals.back() - weights.ordinals[0]} + 1;
    const Wide divisor = Wide{spec.max_width->below} * spec.count;
    const Wide length = std::max<Wide>(span, spec.count);
    const auto origin = static_cast<std::uint64_t>(std::min<Wide>(weights.ordinals[0], (Wide{1} << 64) - length));
    line = {weights.before, weights.ordinals, origin, length,
            std::min(length, (span * spec.max_width->above - 1) / divisor + 1)};
  }
  std::vector<std::uint64_t> bounds;
  for (const Wide place : balance_ranges(line, static_cast<std::size_t>(std::min<Wide>(spec.count, line.length)))) {
    bounds.push_back(spec.max_width ? line.origin + static_cast<std::uint64_t>(place)
                                    : weights.ordinals[static_cast<std::size_t>(place)]);
  }
  return bounds;
}

}  // namespace

struct RangesAccess {
  static void fill(KeyRanges& ranges, const Field& field, const Plan& plan, std::span<const std::uint64_t> bounds,
                   const std::optional<Ranked>& ranked) {
    if (field.type.kind == Type::decimal)
      fail("column ", quote(field.name), " holds decimals, which ranges cannot look up; load it with ", option("type"),
           " as float");
    ranges = {};
    std::tie(ranges.type_, ranges.is_unsigned_) = std::pair(field.type.kind, field.type.is_unsigned);
    for (const std::uint64_t bound : bounds) {
      ranked
          ? static_cast<void>(ranges.text_bounds_.emplace_back(ranked->values.texts[ranked->order[bound ^ sign_bit]]))
          : ranges.bounds_.push_back(bound);
    }
    for (const Part& part : plan.parts) {
      ranges.rows_.push_back(part.rows);
      ranges.distinct_.push_back(part.facts["distinct"]);
    }
  }
};

Plan partition_by_range(Job& job, const Keys& keys, const PartitionSpec& spec, KeyRanges* ranges) {
  KeyFrame column = keys.find(spec.columns);
  if (column.columns.size() > 1) fail_usage(option("range"), " takes one column");
  const Field field = column.field();
  if (spec.max_width && field.type.kind != Type::integer && keys.frame.layout.rows() > 0) {
    fail(option("max-width"), " needs integers, but column ", quote(field.name), " is of type ",
         name_of(field.type.kind));
  }
  std::optional<Ranked> ranked;
  if (field.type.storage() == Storage::bytes) ranked.emplace(job, column);

  Tally rows = Tally::of_rows(job, column);
  std::optional<Tally> weights;
  if (spec.weight && keys.frame.layout.rows() > 0)
    weights = Tally::of_weights(job, side_by_side(job, {column, keys.find({&*spec.weight, 1})}));
  job.stage("balancing ranges");
  const std::vector<std::uint64_t> bounds = find_bounds(weights ? *weights : rows, spec);
  for (std::size_t key = 1; weights && key < rows.before.size(); ++key) rows.before[key] += rows.missing;

  std::vector<std::size_t> ranks{0};
  for (const std::uint64_t bound : bounds) ranks.push_back(rows.rank_of(bound));
  ranks.push_back(rows.size());
  std::vector<std::uint64_t> sizes;
  for (std::size_t part = 0; part <= bounds.size(); ++part)
    sizes.push_back(rows.before[ranks[part + 1]] - rows.before[ranks[part]]);
  // Nulls weigh as the first key, but go to the first range even where that key does not.
  if (rows.size() > 0) sizes[std::ranges::upper_bound(ranks, std::size_t{0}) - ranks.begin() - 1] -= rows.missing;
  sizes[0] += rows.missing;

  Plan plan = Plan::one_pass(Assignment::stored(classify(job, column, bounds, 0), std::move(sizes)),
                             spec.names_for(bounds.size() + 1));
  const auto shown = [&](std::size_t edge) {
    return edge == 0 || edge > bounds.size() ? Json()
           : ranked                          ? ranked->shown(bounds[edge - 1])
                                             : ordinal_json(field.type, bounds[edge - 1]);
  };
  for (std::size_t part = 0; part < plan.parts.size(); ++part) {
    Json& facts = plan.parts[part].facts;
    facts = {{"low", shown(part)},
             {"high", shown(part + 1)},
             {"distinct", ranked && ranked->is_all_null() ? 0 : ranks[part + 1] - ranks[part]}};
    if (weights)
      facts["weight"] =
          static_cast<double>(rows.size() == 0 ? weights->missing
                                               : weights->before[ranks[part + 1]] - weights->before[ranks[part]]) /
          weights->unit;
  }
  if (ranges != nullptr) RangesAccess::fill(*ranges, field, plan, bounds, ranked);
  if (plan.parts.size() < spec.count)
    job.observer().note(
        cat("there are only ", count_of(plan.parts.size(), "range"), ", since there are no more distinct keys"));
  return plan;
}

}  // namespace cleave::core
