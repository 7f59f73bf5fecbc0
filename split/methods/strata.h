#pragma once

#include "base/json.h"
#include "base/options.h"
#include "split/keys/classes.h"

namespace cleave::core {

/// The columns that make a row's label: some by their values, and some by their bins.
struct StrataColumns {
  void declare(OptionSet& options, std::string help);
  bool empty() const { return values.empty() && bins.empty(); }
  std::vector<std::string> all() const;

  std::vector<std::string> values{};
  std::vector<std::pair<std::string, std::uint64_t>> bins{};
};

/// Rows classed by their labels.
struct Strata {
  /// Warns where most have one row.
  static Strata find(Job& job, const Keys& keys, const StrataColumns& wanted);
  static Strata of_index(KeyIndex index);

  std::size_t size() const { return spread ? spread->size() : index.size(); }
  /// A frame in which each row has its stratum's number.
  FrameInfo numbers(Job& job) const { return spread ? spread->numbers.frame : index.numbers(job); }
  /// Their number and, if they are few, their labels.
  Json facts(Job& job) const;
  /// Such as "Adelie, (null)".
  std::vector<std::string> labels_of(Job& job, std::span<const std::uint32_t> strata) const;

  /// Empty if the strata are `spread`. Their labels are then looked up in `columns`.
  KeyIndex index{};
  std::optional<SpreadClasses> spread{};
  KeyFrame columns{};
  /// For each column that was cut into bins, their labels.
  std::vector<std::vector<std::string>> bin_labels{};
  /// The strata in the order of their values, or none if there are many.
  Array<std::uint32_t> listed{};
};

}  // namespace cleave::core
