#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/array.h"

namespace cleave::core {

/// A sparse table of items by labels. An item is what a split keeps whole: a row, or a group of rows.
///
/// Labels are numbered from the rarest to the commonest, by their rows alone. So neither their names nor their order
/// in a row can change a split.
struct LabelTable {
  std::size_t items() const { return starts.size() - 1; }
  bool has_groups() const { return !sizes.empty(); }
  std::span<const std::uint32_t> labels_of(std::size_t item) const {
    return {labels.data() + starts[item], labels.data() + starts[item + 1]};
  }
  std::uint32_t rows_of_entry(std::size_t entry) const { return has_groups() ? entry_rows[entry] : 1; }
  std::uint32_t rows_of_item(std::size_t item) const { return has_groups() ? sizes[item] : 1; }

  /// The rows of each label in each part, at label × parts + part.
  Array<std::uint32_t> count_in_parts(std::span<const std::uint32_t> part_of_item, std::size_t parts) const;

  /// Item i has the entries from starts[i] to starts[i + 1].
  Array<std::uint32_t> starts = Array<std::uint32_t>(1, 0);
  /// Each entry's label. An item has none twice, and those of a group ascend.
  Array<std::uint32_t> labels = Array<std::uint32_t>(0);
  /// Only for groups: how many of the group's rows have each entry's label, and the rows of each group.
  Array<std::uint32_t> entry_rows{};
  Array<std::uint32_t> sizes{};
  /// The rows of each label.
  std::vector<std::uint64_t> totals{};
};

}  // namespace cleave::core
