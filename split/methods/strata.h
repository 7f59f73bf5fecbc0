#pragma once

#include "base/json.h"
#include "base/options.h"
#include "split/keys/key_index.h"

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
  /// Their number and, if they are few, their labels.
  Json facts() const;

  /// Such as "Adelie, (null)".
  std::vector<std::string> labels_of(std::span<const std::uint32_t> strata) const;

  KeyIndex index;
  /// For each column that was cut into bins, their labels.
  std::vector<std::vector<std::string>> bin_labels;
  /// The strata in the order of their values, or none if there are many.
  Array<std::uint32_t> listed;
};

}  // namespace cleave::core
