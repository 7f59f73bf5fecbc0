#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "split/keys/key_index.h"
#include "split/split_spec.h"

namespace cleave::core {

/// Rows classed by `--stratify` and `--bins`.
struct Strata {
  /// Warns where most have one row.
  static Strata find(Job& job, const Keys& keys, const SplitSpec& spec);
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
