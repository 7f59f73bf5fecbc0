#include "split/methods/groups.h"

#include "base/text.h"
#include "frame/chunk_format.h"
#include "frame/value_order.h"
#include "io/text/cell.h"
#include "split/audit/audit.h"
#include "split/methods/group_mix.h"
#include "split/methods/group_sizes.h"
#include "split/text/text_keys.h"

namespace cleave::core {
namespace {

struct GroupSplitter {
  Job& job;
  const SplitSpec& spec;
  RowClasses groups;
  std::vector<std::uint64_t> sizes;
  std::optional<Strata> strata{};
  GroupLabels labels{};

  BucketAssignment assign(std::uint64_t seed) const {
    job.stage("balancing groups");
    const GroupGoal goal{groups.sizes, sizes, spec.allow_empty};
    const Shares ratios = spec.sizes.shares().value_or(Shares{sizes, groups.run_ids.layout.rows()});
    const Array<std::uint32_t> part_of =
        strata ? mix_groups(goal, labels, ratios, seed) : split_groups(job, goal, seed);
    BucketAssignment buckets = buckets_of_groups(job, groups, part_of, sizes.size());
    buckets.prepend_facts(std::bind_front(label_facts, listed_label_rows(part_of)));
    return buckets;
  }

  /// For each part, its rows of each label that the manifest lists.
  std::vector<std::vector<std::uint64_t>> listed_label_rows(std::span<const std::uint32_t> part_of) const {
    const std::size_t listed = strata ? strata->listed.size() : 0;
    std::vector<std::size_t> place_of(listed);
    for (std::size_t place = 0; place < listed; ++place) place_of[strata->listed[place]] = place;
    std::vector label_rows(sizes.size(), std::vector<std::uint64_t>(listed));
    for (std::size_t group = 0; group < part_of.size() && listed > 0; ++group) {
      for (const auto& [label, rows] : labels.of(group)) label_rows[part_of[group]][place_of[label]] += rows;
    }
    return label_rows;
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
  RowClasses groups(Job& job, const Keys& keys, const SplitSpec& spec) const override {
    KeyIndex index = KeyIndex::build(job, compared_keys(job, keys.find(columns_), spec.normalize));
    warn_of_null_keys(job, index, true);
    return static_cast<RowClasses&&>(index);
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
  const RowClasses& found = splitter->groups;
  Assigner assigner = assigner_of_groups(job, found, spec);
  assigner.assign = [splitter](std::uint64_t seed) { return splitter->assign(seed); };
  for (const auto& method : spec.methods) {
    if (!splitter->strata) splitter->strata = method->strata(job, keys);
  }
  if (splitter->strata) {
    const KeyIndex& index = splitter->strata->index;
    splitter->labels = {
        CrossCount::of(job, {found.numbers(job), {0}, keys.keep}, found.size(), index.numbers(job), index.size()),
        index.sizes};
    assigner.facts.update(splitter->strata->facts());
  }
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

std::optional<RowClasses> groups_of(Job& job, const Keys& keys, const SplitSpec& spec) {
  for (auto method = spec.methods.rbegin(); method != spec.methods.rend(); ++method) {
    if (const auto* grouping = dynamic_cast<const GroupingMethod*>(method->get()))
      return grouping->groups(job, keys, spec);
  }
  return std::nullopt;
}

Assigner assigner_of_groups(Job& job, const RowClasses& groups, const SplitSpec& spec) {
  if (spec.folds > groups.size())
    fail(count_of(spec.folds, "fold"), " need as many groups, but the table has ", with_commas(groups.size()));
  const std::uint64_t largest = std::ranges::max(groups.sizes);
  const std::uint64_t smallest_part = std::ranges::min(spec.sizes.resolve(groups.run_ids.layout.rows()));
  if (largest > smallest_part && smallest_part > 0) {
    job.observer().warn(
        cat("one group has ", count_of(largest, "row"), ", which outweighs a part of ", with_commas(smallest_part)));
  }
  return {{},
          cat("the table has only ", count_of(groups.size(), "group"), "; ask for fewer parts"),
          {{"groups", groups.size()}}};
}

BucketAssignment buckets_of_groups(const Job& job, const RowClasses& groups, std::span<const std::uint32_t> part_of,
                                   std::size_t parts) {
  CLEAVE_ASSERT(part_of.size() == groups.size());
  std::vector<std::uint64_t> rows(parts);
  std::vector<std::uint64_t> counts(parts);
  for (std::size_t group = 0; group < part_of.size(); ++group) {
    rows[part_of[group]] += groups.sizes[group];
    ++counts[part_of[group]];
  }
  return {Assignment::stored(groups.run_ids, std::move(rows), groups.renumbering(job, part_of)),
          [counts](std::span<const std::uint32_t> buckets) {
            std::uint64_t count = 0;
            for (const std::uint32_t bucket : buckets) count += counts[bucket];
            return Json{{"groups", count}};
          }};
}

void warn_of_null_keys(Job& job, const KeyIndex& index, bool nulls_stay_together) {
  for (std::size_t column = 0; column < index.schema.size(); ++column) {
    const Field& field = index.schema[column];
    std::uint64_t rows = 0;
    std::size_t first = 0;
    for (const Block& batch : index.keys) {
      const bool may_have_null = field.type.storage() != Storage::integers || ChunkView(batch[column]).header.has_nulls;
      const Values values = may_have_null ? decode(batch[column]) : Values{};
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (is_missing(values, i) ? nulls_stay_together
                                  : field.type.kind == Type::text && is_null_word(values.texts[i]))
          rows += index.sizes[first + i];
      }
      first += rows_of(batch[column]);
    }
    if (rows == 0) continue;
    job.observer().warn(
        cat(quote(field.name),
            nulls_stay_together ? " is null, or spells it (as NA does), in " : " spells null (as NA does) in ",
            count_of(rows, "row"), ", and such rows stay together",
            nulls_stay_together ? "" : cat("; ", option("null", "NA"), " makes them link nothing")));
  }
}

std::unique_ptr<SplitMethod> group_method() { return std::make_unique<GroupMethod>(); }

}  // namespace cleave::core
