#pragma once

#include <cstdint>
#include <span>

#include "base/array.h"
#include "split/labels/label_table.h"

namespace cleave::core {

/// A split in the making. A cell is a label in a part, and has the number label × parts + part.
struct Placement {
  /// The items that a search may move. Their labels ascend, and end with an added one that all rows have, so that the
  /// size of a part is a cell like any other.
  LabelTable table{};
  Array<std::uint32_t> part_of{};
  /// The rows of each cell, with those of the items that stay where they are.
  Array<std::uint32_t> counts{};
};

/// Places the items one by one, each in the part that most lacks its labels. Rows fill the sizes exactly.
void place_greedily(Placement& placement, std::span<const std::uint64_t> sizes, std::uint64_t key);

}  // namespace cleave::core
