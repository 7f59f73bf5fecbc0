#pragma once

#include "split/keys/classes.h"
#include "split/methods/split_method.h"

namespace cleave::core {

/// A method that keeps groups of rows whole. It only finds them; they are balanced over the parts here.
class GroupingMethod : public SplitMethod {
 public:
  virtual Classes groups(Job& job, const Keys& keys, const SplitSpec& spec) const = 0;

  std::vector<std::string_view> combines_with() const override { return {"stratify"}; }
  std::vector<SummaryColumn> summary() const override { return {{"groups", "groups", SummaryColumn::Shown::as_count}}; }
  Assigner assigner(Job& job, const Keys& keys, const SplitSpec& spec) const override;
};

// For the methods that assign rows themselves, and combine with any way of finding groups.

std::vector<std::string_view> grouping_method_names();
/// Nothing if the split has no groups.
std::optional<Classes> groups_of(Job& job, const Keys& keys, const SplitSpec& spec);
/// An assigner but for its `assign`. Throws if the groups are too few for the folds, and warns if one outweighs a part.
Assigner assigner_of_groups(Job& job, const Classes& groups, const SplitSpec& spec);
/// A bucket for each part, with its count of groups as a fact.
BucketAssignment buckets_of_groups(const Job& job, const Classes& groups, std::span<const std::uint32_t> part_of,
                                   std::vector<std::uint64_t> part_rows);

/// Warns of keys that spell null, and of those that are null if such rows stay together.
void warn_of_null_keys(Job& job, const KeyIndex& index, bool nulls_stay_together);
/// The same where there is no index.
void warn_of_null_keys(Job& job, const KeyFrame& keys, bool nulls_stay_together);

}  // namespace cleave::core
