#pragma once

// A row group that is too large for one piece is cut into parts. Pages can only be read in order, so the readers of its
// leaves stay open from one part to the next.

#include "io/formats/arrow/pages/leaf.h"
#include "io/table/table.h"

namespace cleave::core {

/// Parts of about `bytes` each. The cuts depend on the file alone.
std::vector<RowGroup> cut_group(const InputBytes& file, const RowGroup& group, std::span<const LeafPages> leaves,
                                std::uint64_t bytes);

/// One leaf of groups[index], which is a whole group or a part of one. Thread-safe.
LeafRows read_leaf(const Work& work, const InputBytes& file, std::span<const RowGroup> groups, std::size_t index,
                   const LeafPages& pages);

}  // namespace cleave::core
