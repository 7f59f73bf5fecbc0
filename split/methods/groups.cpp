// `--group` and `--linked`, with or without strata.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string_view>
#include <vector>

#include "base/array.h"
#include "base/buffer.h"
#include "base/text.h"
#include "cleave/type.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/value_order.h"
#include "frame/values.h"
#include "io/text/cell.h"
#include "mrtask/runtime/job.h"
#include "mrtask/runtime/task.h"
#include "mrtask/runtime/work.h"
#include "mrtask/store/block_store.h"
#include "mrtask/store/frame_info.h"
#include "split/assignment.h"
#include "split/keys/key_index.h"
#include "split/keys/keys.h"
#include "split/keys/row_classes.h"
#include "split/methods/assigner.h"
#include "split/methods/group_mix.h"
#include "split/methods/group_sizes.h"
#include "split/methods/linked.h"
#include "split/methods/strata.h"
#include "split/sizes.h"
#include "split/split_spec.h"

namespace cleave::core {
namespace {

void warn_of_null_keys(Job& job, const KeyIndex& index, bool nulls_count) {
  for (std::size_t column = 0; column < index.schema.size(); ++column) {
    const bool is_text = index.schema[column].type.kind == Type::text;
    std::uint64_t rows = 0;
    std::size_t first = 0;
    for (const Block& batch : index.keys) {
      const bool may_have_null =
          index.schema[column].type.storage() != Storage::integers || ChunkView(batch[column]).header.has_nulls;
      const Values values = may_have_null ? decode(batch[column]) : Values{};
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (is_missing(values, i) ? nulls_count : is_text && is_null_word(values.texts[i]))
          rows += index.sizes[first + i];
      }
      first += rows_of(batch[column]);
    }
    if (rows == 0) continue;
    job.observer().warn(cat(quote(index.schema[column].name),
                            nulls_count ? " is null, or spells it (as NA does), in " : " spells null (as NA does) in ",
                            count_of(rows, "row"), ", and such rows stay together",
                            nulls_count ? "" : cat("; ", option("null", "NA"), " makes them link nothing")));
  }
}

RowClasses find_groups(Job& job, const KeyFrame& columns, bool linked) {
  std::vector<KeyIndex> indexes;
  for (std::size_t i = 0; i < (linked ? columns.columns.size() : 1); ++i) {
    warn_of_null_keys(job, indexes.emplace_back(KeyIndex::build(job, linked ? columns.only(i) : columns)), !linked);
  }
  return linked ? link_rows(job, indexes) : static_cast<RowClasses&&>(indexes.front());
}

struct GroupSplitter {
  Job& job;
  const SplitSpec& spec;
  RowClasses groups;
  std::vector<std::uint64_t> sizes;
  std::optional<Strata> strata{};
  GroupLabels labels{};

  Drawn draw(std::uint64_t seed) const {
    job.stage("balancing groups");
    const GroupGoal goal{groups.sizes, sizes, spec.allow_empty};
    const Shares ratios = spec.sizes.shares().value_or(Shares{sizes, groups.run_ids.layout.rows()});
    const Array<std::uint32_t> part_of =
        strata ? mix_groups(goal, labels, ratios, seed) : split_groups(job, goal, seed);
    Drawn drawn(
        Assignment::stored(groups.run_ids, std::vector<std::uint64_t>(sizes.size()), groups.renumbering(job, part_of)));
    const std::size_t listed = strata ? strata->listed.size() : 0;
    for (Lot& lot : drawn.lots) lot = {lot.block, 0, std::vector<std::uint64_t>(listed), 0};
    for (std::size_t group = 0; group < part_of.size(); ++group) {
      Lot& lot = drawn.lots[part_of[group]];
      drawn.assignment.sizes[part_of[group]] += groups.sizes[group];
      ++*lot.groups;
      if (listed == 0) continue;
      for (const auto& [label, rows] : labels.of(group)) lot.label_rows[label] += rows;
    }
    for (Lot& lot : drawn.lots) {
      const std::vector<std::uint64_t> by_number = lot.label_rows;
      for (std::size_t i = 0; i < listed; ++i) lot.label_rows[i] = by_number[strata->listed[i]];
    }
    return drawn;
  }
};

}  // namespace

Assigner assign_groups(Job& job, const Keys& keys, const SplitSpec& spec) {
  const auto splitter = std::make_shared<GroupSplitter>(
      GroupSplitter{job, spec, find_groups(job, keys.find(spec.columns), spec.method == SplitMethod::linked),
                    spec.sizes.resolve(keys.frame.layout.rows())});
  const RowClasses& groups = splitter->groups;
  if (spec.folds > groups.size())
    fail(count_of(spec.folds, "fold"), " need as many groups, but the table has ", with_commas(groups.size()));
  const std::uint64_t largest = std::ranges::max(groups.sizes);
  if (const std::uint64_t smallest_part = std::ranges::min(splitter->sizes);
      largest > smallest_part && smallest_part > 0) {
    job.observer().warn(
        cat("one group has ", count_of(largest, "row"), ", which outweighs a part of ", with_commas(smallest_part)));
  }
  Assigner assigner{[splitter](std::uint64_t seed) { return splitter->draw(seed); },
                    cat("the table has only ", count_of(groups.size(), "group"), "; ask for fewer parts"),
                    {{"groups", groups.size()}}};
  if (spec.has_strata()) {
    const KeyIndex& strata = splitter->strata.emplace(Strata::find(job, keys, spec)).index;
    splitter->labels = {
        CrossCount::of(job, {groups.numbers(job), {0}, keys.keep}, groups.size(), strata.numbers(job), strata.size()),
        strata.sizes};
    assigner.facts.update(splitter->strata->facts());
  }
  return assigner;
}

}  // namespace cleave::core
