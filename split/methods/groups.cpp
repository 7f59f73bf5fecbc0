#include "split/methods/groups.h"

#include "base/text.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/value_order.h"
#include "io/text/cell.h"
#include "split/audit/audit.h"
#include "split/keys/map_chunks.h"
#include "split/methods/group_mix.h"
#include "split/methods/spread_groups.h"
#include "split/text/text_keys.h"

namespace cleave::core {
namespace {

BucketAssignment with_group_counts(Assignment assignment, std::vector<std::uint64_t> counts) {
  return {std::move(assignment), [counts = std::move(counts)](std::span<const std::uint32_t> buckets) {
            std::uint64_t count = 0;
            for (const std::uint32_t bucket : buckets) count += counts[bucket];
            return Json{{"groups", count}};
          }};
}

/// The rows of a chunk of keys that are null or spell it. Without `sizes`, each key is one row.
std::uint64_t null_rows(const Field& field, const Buffer& keys, const std::uint64_t* sizes, bool counts_nulls) {
  if (field.type.storage() == Storage::integers && ChunkView(keys).header.has_nulls == 0) return 0;
  const Values values = decode(keys);
  std::uint64_t rows = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (is_missing(values, i) ? counts_nulls : field.type.kind == Type::text && is_null_word(values.texts[i]))
      rows += sizes == nullptr ? 1 : sizes[i];
  }
  return rows;
}

void warn_of_null_rows(Job& job, const Field& field, std::uint64_t rows, bool nulls_stay_together) {
  if (rows == 0) return;
  job.observer().warn(
      cat(quote(field.name),
          nulls_stay_together ? " is null, or spells it (as NA does), in " : " spells null (as NA does) in ",
          count_of(rows, "row"), ", and such rows stay together",
          nulls_stay_together ? "" : cat("; ", option("null", "NA"), " makes them link nothing")));
}

struct GroupSplitter {
  Job& job;
  const SplitSpec& spec;
  Classes groups;
  std::vector<std::uint64_t> sizes;
  std::optional<Strata> strata{};
  GroupLabels labels{};

  BucketAssignment assign(std::uint64_t seed) const {
    job.stage("balancing groups");
    if (strata) return mix(seed);
    if (const SpreadClasses* spread = groups.spread()) {
      SpreadSplit split = split_spread_groups(job, *spread, {{}, sizes, spec.allow_empty}, seed);
      return with_group_counts(std::move(split.assignment), std::move(split.groups));
    }
    const std::span<const std::uint64_t> group_rows = groups.few()->sizes;
    const Array<std::uint32_t> part_of = split_groups(job, {group_rows, sizes, spec.allow_empty}, seed);
    std::vector<std::uint64_t> rows(sizes.size());
    for (std::size_t group = 0; group < part_of.size(); ++group) rows[part_of[group]] += group_rows[group];
    return buckets_of_groups(job, groups, part_of, std::move(rows));
  }

  BucketAssignment mix(std::uint64_t seed) const {
    const Shares ratios = spec.sizes.shares().value_or(Shares{sizes, groups.rows()});
    const Array<std::uint32_t> part_of = mix_groups({{}, sizes, spec.allow_empty}, labels, ratios, seed);
    const std::size_t listed = strata->listed.size();
    std::vector<std::size_t> place_of(listed);
    for (std::size_t place = 0; place < listed; ++place) place_of[strata->listed[place]] = place;
    std::vector<std::uint64_t> part_rows(sizes.size());
    std::vector label_rows(sizes.size(), std::vector<std::uint64_t>(listed));
    for (std::size_t group = 0; group < part_of.size(); ++group) {
      for (const auto& [label, rows] : labels.of(group)) {
        part_rows[part_of[group]] += rows;
        if (listed > 0) label_rows[part_of[group]][place_of[label]] += rows;
      }
    }
    BucketAssignment buckets = buckets_of_groups(job, groups, part_of, std::move(part_rows));
    buckets.prepend_facts(std::bind_front(label_facts, std::move(label_rows)));
    return buckets;
  }
};

class GroupMethod final : public GroupingMethod {
 public:
  std::string_view name() const override { return "group"; }
  void declare(OptionSet& options, SplitSpec& /*spec*/) override {
    options.columns(name(), columns_, "rows with equal keys stay together");
  }
  void add_keys(std::span<const std::string> table, std::vector<KeyColumn>& keys) const override {
    add_key_columns(table, columns_, false, keys);
  }
  Classes groups(Job& job, const Keys& keys, const SplitSpec& spec) const override {
    const KeyFrame columns = compared_keys(job, keys.find(columns_), spec.normalize);
    if (std::optional<KeyIndex> index = KeyIndex::build_if_few(job, columns)) {
      warn_of_null_keys(job, *index, true);
      return static_cast<RowClasses&&>(*index);
    }
    warn_of_null_keys(job, columns, true);
    return SpreadClasses::of(job, columns);
  }
  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override {
    checks.add_group(in_parts(name(), columns_));
  }

 private:
  std::vector<std::string> columns_;
};

}  // namespace

Assigner GroupingMethod::assigner(Job& job, const Keys& keys, const SplitSpec& spec) const {
  const auto splitter = std::make_shared<GroupSplitter>(
      GroupSplitter{job, spec, groups(job, keys, spec), spec.sizes.resolve(keys.frame.layout.rows())});
  std::optional<Strata>& strata = splitter->strata;
  for (const auto& method : spec.methods) {
    if (!strata) strata = method->strata(job, keys);
  }
  const Classes& found = splitter->groups;
  Assigner assigner = assigner_of_groups(job, found, spec);
  assigner.assign = [splitter](std::uint64_t seed) { return splitter->assign(seed); };
  if (!strata) return assigner;
  GroupLabels& labels = splitter->labels;
  labels = {CrossCount::of(job, {found.numbers(job), {0}, keys.keep}, found.size(), strata->numbers(job)),
            Array<std::uint64_t>(strata->size(), 0)};
  for (const CrossCount::Profile& profile : labels.profiles) {
    for (const auto& [label, rows] : labels.of(profile)) labels.totals[label] += rows * profile.classes;
  }
  assigner.facts.update(strata->facts(job));
  return assigner;
}

std::vector<std::string_view> grouping_method_names() {
  std::vector<std::string_view> names;
  for (const SplitMethodMaker make : split_methods()) {
    if (const auto method = make(); dynamic_cast<const GroupingMethod*>(method.get()) != nullptr)
      names.push_back(method->name());
  }
  return names;
}

std::optional<Classes> groups_of(Job& job, const Keys& keys, const SplitSpec& spec) {
  for (auto method = spec.methods.rbegin(); method != spec.methods.rend(); ++method) {
    if (const auto* grouping = dynamic_cast<const GroupingMethod*>(method->get()))
      return grouping->groups(job, keys, spec);
  }
  return std::nullopt;
}

Assigner assigner_of_groups(Job& job, const Classes& groups, const SplitSpec& spec) {
  const std::uint64_t count = groups.size();
  if (spec.folds > count)
    fail(count_of(spec.folds, "fold"), " need as many groups, but the table has ", with_commas(count));
  const std::uint64_t smallest_part = std::ranges::min(spec.sizes.resolve(groups.rows()));
  if (const std::uint64_t largest = groups.largest(); largest > smallest_part && smallest_part > 0) {
    job.observer().warn(
        cat("one group has ", count_of(largest, "row"), ", which outweighs a part of ", with_commas(smallest_part)));
  }
  return {{}, cat("the table has only ", count_of(count, "group"), "; ask for fewer parts"), {{"groups", count}}};
}

BucketAssignment buckets_of_groups(const Job& job, const Classes& groups, std::span<const std::uint32_t> part_of,
                                   std::vector<std::uint64_t> part_rows) {
  std::vector<std::uint64_t> counts(part_rows.size());
  for (const std::uint32_t part : part_of) ++counts[part];
  return with_group_counts(groups.assign(job, part_of, std::move(part_rows)), std::move(counts));
}

void warn_of_null_keys(Job& job, const KeyIndex& index, bool nulls_stay_together) {
  for (std::size_t column = 0; column < index.schema.size(); ++column) {
    std::uint64_t rows = 0;
    const std::uint64_t* sizes = index.sizes.data();
    for (const Block& batch : index.keys) {
      rows += null_rows(index.schema[column], batch[column], sizes, nulls_stay_together);
      sizes += rows_of(batch[column]);
    }
    warn_of_null_rows(job, index.schema[column], rows, nulls_stay_together);
  }
}

void warn_of_null_keys(Job& job, const KeyFrame& keys, bool nulls_stay_together) {
  const auto count = [](ChunkInput& chunk, bool counts_nulls) {
    return Block{
        Buffer::copy_of(std::array{null_rows(chunk.schema.front(), chunk.columns.front(), nullptr, counts_nulls)})};
  };
  for (std::size_t column = 0; column < keys.columns.size(); ++column) {
    std::uint64_t rows = 0;
    for (const Block& found :
         map_chunks<"split.count_nulls">(count, nulls_stay_together).collect(job, {keys.only(column)}))
      rows += found.front().as<std::uint64_t>().front();
    warn_of_null_rows(job, keys.field(column), rows, nulls_stay_together);
  }
}

std::unique_ptr<SplitMethod> group_method() { return std::make_unique<GroupMethod>(); }

}  // namespace cleave::core
