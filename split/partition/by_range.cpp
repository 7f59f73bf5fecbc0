// Contiguous ranges of keys.

#include <tuple>

#include "base/text.h"
#include "frame/value_json.h"
#include "frame/value_order.h"
#include "split/audit/audit.h"
#include "split/keys/ordinals.h"
#include "split/keys/text_ranks.h"
#include "split/partition/balance.h"
#include "split/partition/partition.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

/// Keys that have no ordinals, such as texts, stand for their ranks.
std::vector<std::string> texts_at(const TextRanks& ranked, std::vector<std::uint64_t> ordinals) {
  for (std::uint64_t& ordinal : ordinals) ordinal ^= sign_bit;
  return ranked.values_of(ordinals);
}

Json text_json(const DataType& type, const std::string& text) {
  const Buffer padded = Buffer::copy_of(text);
  return value_json(type, {.storage = Storage::bytes, .texts = Array<std::string_view>(1, padded.view())}, 0);
}

/// The ordinal at which each range but the first starts.
std::vector<std::uint64_t> find_bounds(const Tally& weights, std::uint64_t parts,
                                       const std::optional<Fraction>& max_width) {
  if (weights.size() == 0) return {};
  KeyLine line{.keys = weights, .length = weights.size(), .widest = weights.size()};
  if (max_width) {
    const Wide span = Wide{weights.ordinal(weights.size() - 1) - weights.ordinal(0)} + 1;
    const Wide divisor = Wide{max_width->below} * parts;
    line.length = std::max<Wide>(span, parts);
    line.origin = static_cast<std::uint64_t>(std::min<Wide>(weights.ordinal(0), (Wide{1} << 64) - line.length));
    line.widest = std::min(line.length, (span * max_width->above - 1) / divisor + 1);
  }
  std::vector<std::uint64_t> bounds;
  for (const Wide place : balance_ranges(line, static_cast<std::size_t>(std::min<Wide>(parts, line.length)))) {
    bounds.push_back(max_width ? *line.origin + static_cast<std::uint64_t>(place)
                               : weights.ordinal(static_cast<std::size_t>(place)));
  }
  return bounds;
}

/// The rows of one key cannot be divided, so a heavy key leaves its range heavy.
void warn_of_heavy_key(Observer& observer, const Tally& weights, std::size_t parts,
                       const std::function<Json(std::uint64_t ordinal)>& shown) {
  if (parts < 2 || weights.size() < 2) return;
  const std::size_t heaviest = weights.heaviest();
  const auto own = static_cast<double>(weights.weight(heaviest));
  const auto all = static_cast<double>(weights.total());
  if (own <= 1.5 * (all - own) / static_cast<double>(parts - 1)) return;
  const Json key = shown(weights.ordinal(heaviest));
  observer.warn(cat("the key ", key.is_string() ? quote(key.get<std::string>()) : key.dump(),
                    heaviest == 0 && weights.missing() > 0 ? ", with the nulls," : "", " makes up ",
                    std::lround(100 * own / all), "% of the whole, so its range is much heavier than the others"));
}

/// The rows of each range, given the rank of its first key.
std::vector<std::uint64_t> rows_of_ranges(const Tally& rows, const std::vector<std::size_t>& ranks) {
  std::vector<std::uint64_t> sizes;
  for (std::size_t part = 0; part + 1 < ranks.size(); ++part)
    sizes.push_back(rows.before(ranks[part + 1]) - rows.before(ranks[part]));
  // Nulls weigh as the first key, but go to the first range even where that key does not.
  if (rows.size() > 0) sizes[std::ranges::upper_bound(ranks, std::size_t{0}) - ranks.begin() - 1] -= rows.missing();
  sizes[0] += rows.missing();
  return sizes;
}

class RangePartition final : public PartitionMethod {
 public:
  std::string_view name() const override { return "range"; }
  std::vector<SummaryColumn> summary() const override {
    using enum SummaryColumn::Shown;
    return {{"low", "from", as_key},
            {"high", "below", as_key},
            {"distinct", "distinct", as_count},
            {"weight", "weight", rounded}};
  }

  void declare(OptionSet& options, PartitionSpec& /*spec*/) override {
    options.list(Takes::columns, name(), columns_, "COL", "contiguous ranges of keys, as even as can be");
    options.text("weight", weight_, "COL", "even out this column's sum, and not the rows", Takes::column);
    options.add(Takes::text, "max-width", "F", "no range of integers is over F times as wide as the mean",
                [this](const std::string& text) {
                  max_width_ = parse_fraction(text);
                  if (!max_width_ || max_width_->above < max_width_->below)
                    fail_usage(option("max-width"), " takes a factor from 1 up, such as 1.5, not ", quote(text));
                });
    options.needs({name()}, "parts");
    options.needs({"weight", "max-width"}, name());
  }
  void add_keys(std::span<const std::string> table, std::vector<KeyColumn>& keys) const override {
    add_key_columns(table, columns_, false, keys);
    if (weight_) add_key_columns(table, {&*weight_, 1}, false, keys);
  }
  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override {
    checks.add_group(in_parts(name(), columns_));
  }
  Plan plan(Job& job, const Keys& keys, const PartitionSpec& spec) const override;

 private:
  std::vector<std::string> columns_;
  std::optional<std::string> weight_;
  std::optional<Fraction> max_width_;
};

}  // namespace

struct RangesAccess {
  static void fill(KeyRanges& ranges, const Field& field, const Plan& plan, std::span<const std::uint64_t> bounds,
                   std::vector<std::string> text_bounds) {
    if (field.type.kind == Type::decimal)
      fail("column ", quote(field.name), " holds decimals, which ranges cannot look up; load it with ", option("type"),
           " as float");
    ranges = {};
    std::tie(ranges.type_, ranges.is_unsigned_) = std::pair(field.type.kind, field.type.is_unsigned);
    if (text_bounds.empty()) ranges.bounds_.assign(bounds.begin(), bounds.end());
    ranges.text_bounds_ = std::move(text_bounds);
    for (const Part& part : plan.parts) {
      ranges.rows_.push_back(part.rows);
      ranges.distinct_.push_back(part.facts["distinct"]);
    }
  }
};

Plan RangePartition::plan(Job& job, const Keys& keys, const PartitionSpec& spec) const {
  KeyFrame column = keys.find(columns_);
  if (column.columns.size() > 1) fail_usage(option("range"), " takes one column");
  const Field field = column.field();
  if (max_width_ && field.type.kind != Type::integer && keys.frame.layout.rows() > 0) {
    fail(option("max-width"), " needs integers, but column ", quote(field.name), " is of type ",
         name_of(field.type.kind));
  }
  std::optional<TextRanks> ranked;
  if (field.type.storage() == Storage::bytes) column = ranked.emplace(job, column).ranks();

  Tally rows = Tally::of_rows(job, column);
  std::optional<Tally> weights;
  if (weight_ && keys.frame.layout.rows() > 0)
    weights = Tally::of_weights(job, side_by_side(job, {column, keys.find({&*weight_, 1})}));
  job.stage("balancing ranges");
  rows.count_missing_as_first();
  if (weights) weights->count_missing_as_first();
  const std::vector<std::uint64_t> bounds = find_bounds(weights ? *weights : rows, spec.parts, max_width_);

  std::vector<std::size_t> ranks{0};
  for (const std::uint64_t bound : bounds) ranks.push_back(rows.rank_of(bound));
  ranks.push_back(rows.size());

  Plan plan = Plan::one_pass(Assignment::stored(classify(job, column, bounds, 0), rows_of_ranges(rows, ranks)),
                             spec.names_for(bounds.size() + 1));
  warn_of_heavy_key(job.observer(), weights ? *weights : rows, plan.parts.size(), [&](std::uint64_t key) {
    return ranked ? text_json(field.type, texts_at(*ranked, {key}).front()) : ordinal_json(field.type, key);
  });
  const std::vector<std::string> texts = ranked ? texts_at(*ranked, bounds) : std::vector<std::string>();
  const auto shown = [&](std::size_t bound) {
    return ranked ? text_json(field.type, texts[bound]) : ordinal_json(field.type, bounds[bound]);
  };
  for (std::size_t part = 0; part < plan.parts.size(); ++part) {
    Json& facts = plan.parts[part].facts;
    facts = {{"low", part == 0 ? Json() : shown(part - 1)},
             {"high", part == bounds.size() ? Json() : shown(part)},
             {"distinct", ranked && ranked->size() == 0 ? 0 : ranks[part + 1] - ranks[part]}};
    if (weights)
      facts["weight"] =
          static_cast<double>(rows.size() == 0 ? weights->missing()
                                               : weights->before(ranks[part + 1]) - weights->before(ranks[part])) /
          weights->unit();
  }
  if (spec.ranges != nullptr) RangesAccess::fill(*spec.ranges, field, plan, bounds, texts);
  if (plan.parts.size() < spec.parts)
    job.observer().note(
        cat("there are only ", count_of(plan.parts.size(), "range"), ", since there are no more distinct keys"));
  return plan;
}

std::shared_ptr<PartitionMethod> range_partition() { return std::make_shared<RangePartition>(); }

}  // namespace cleave::core
