#pragma once

#include "split/keys/key_index.h"
#include "split/methods/split_method.h"

namespace cleave::core {

/// A method that keeps groups of rows whole. It only finds them; they are balanced over the parts here.
class GroupingMethod : public SplitMethod {
 public:
  virtual RowClasses groups(Job& job, const Keys& keys) const = 0;

  std::vector<std::string_view> combines_with() const override { return {"stratify"}; }
  std::vector<SummaryColumn> summary() const override { return {{"groups", "groups", SummaryColumn::Shown::as_count}}; }
  Assigner assigner(Job& job, const Keys& keys, const SplitSpec& spec) const override;
};

/// Warns of keys that spell null, and of those that are null if such rows stay together.
void warn_of_null_keys(Job& job, const KeyIndex& index, bool nulls_stay_together);

}  // namespace cleave::core
