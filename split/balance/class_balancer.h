#pragma once

// `--balance`: after the split, every class of a training part is brought to one size.

#include "split/methods/strata.h"
#include "split/plan.h"
#include "split/split_spec.h"

namespace cleave::core {

class ClassBalancer {
 public:
  /// It refers to the job and the spec.
  ClassBalancer(Job& job, const Keys& keys, const SplitSpec& spec);

  /// Balances the training part among those of the plan's last pass, which start at `first_part` and lie in `folder`.
  /// It may add the part `unused`, or a pass.
  void balance(Plan& plan, std::size_t first_part, const std::string& folder, std::uint64_t seed) const;

 private:
  /// The rows of each class that the manifest lists, given those of all classes.
  std::vector<std::uint64_t> listed(std::span<const std::uint64_t> rows) const;
  void warn(const std::string& part, std::span<const std::uint64_t> rows, std::uint64_t target) const;
  void describe(Part& part, std::span<const std::uint64_t> rows, std::uint64_t target) const;

  Job& job_;
  const SplitSpec& spec_;
  Strata classes_;
  /// Each row's class.
  KeyFrame numbers_;
  /// For each class, whether a column is null in it. Its rows are left as they are.
  std::vector<bool> is_null_;
  /// The split is stratified by just these classes, so its labels are theirs.
  bool are_strata_ = false;
};

}  // namespace cleave::core
