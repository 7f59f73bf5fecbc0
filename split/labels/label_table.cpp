#include "split/labels/label_table.h"

namespace cleave::core {

Array<std::uint32_t> LabelTable::count_in_parts(std::span<const std::uint32_t> part_of_item, std::size_t parts) const {
  Array<std::uint32_t> counts(totals.size() * parts, 0);
  for (std::size_t item = 0; item < items(); ++item) {
    for (std::uint32_t entry = starts[item]; entry < starts[item + 1]; ++entry)
      counts[labels[entry] * parts + part_of_item[item]] += rows_of_entry(entry);
  }
  return counts;
}

}  // namespace cleave::core
