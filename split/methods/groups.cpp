#include "split/methods/groups.h"

#include "base/text.h"
#include "frame/chunk_format.h"
#include "frame/value_order.h"
#include "io/text/cell.h"
#include "split/audit/audit.h"
#include "split/methods/group_mix.h"
#include "split/methods/group_sizes.h"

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
    CLEAVE_ASSERT(part_of.size() == groups.size());
    std::vector<std::uint64_t> rows(sizes.size());
    std::vector<std::uint64_t> counts(sizes.size());
    for (std::size_t group = 0; group < part_of.size(); ++group) {
      rows[part_of[group]] += groups.sizes[group];
      ++counts[part_of[group]];
    }
    return {Assignment::stored(groups.run_ids, std::move(rows), groups.renumbering(job, part_of)),
            [counts, label_rows = listed_label_rows(part_of)](std::span<const std::uint32_t> buckets) {
              Json facts = label_facts(label_rows, buckets);
              std::uint64_t count = 0;
              for (const std::uint32_t bucket : buckets) count += counts[bucket];
              facts["groups"] = count;
              return facts;
            }};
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
  RowClasses groups(Job& job, const Keys& keys) const override {
    KeyIndex index = KeyIndex::build(job, keys.find(columns_));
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
      GroupSplitter{job, spec, groups(job, keys), spec.sizes.resolve(keys.frame.layout.rows())});
  const RowClasses& found = splitter->groups;
  if (spec.folds > found.size())
    fail(count_of(spec.folds, "fold"), " need as many groups, but the table has ", with_commas(found.size()));
  const std::uint64_t largest = std::ranges::max(found.sizes);
  const std::uint64_t smallest_part = std::ranges::min(splitter->sizes);
  if (largest > smallest_part && smallest_part > 0) {
    job.observer().warn(
        cat("one group has ", count_of(largest, "row"), ", which outweighs a part of ", with_commas(smallest_part)));
  }
  Assigner assigner{[splitter](std::uint64_t seed) { return splitter->assign(seed); },
                    cat("the table has only ", count_of(found.size(), "group"), "; ask for fewer parts"),
                    {{"groups", found.size()}}};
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
