#include "split/labels/label_table.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cleave::core {

LabelTable LabelTable::grouped(std::span<const std::uint32_t> group_of_row, std::size_t groups) const {
  LabelTable table{.sizes = Array<std::uint32_t>(groups, 0), .totals = totals};
  Array<std::uint32_t> next(groups + 1, 0);
  for (std::size_t row = 0; row < items(); ++row) {
    ++table.sizes[group_of_row[row]];
    next[group_of_row[row] + 1] += starts[row + 1] - starts[row];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  Array<std::uint32_t> by_group(labels.size());
  for (std::size_t row = 0; row < items(); ++row) {
    for (std::uint32_t entry = starts[row]; entry < starts[row + 1]; ++entry)
      by_group[next[group_of_row[row]]++] = labels[entry];
  }

  std::vector<std::uint32_t> rows_with(totals.size());
  for (std::size_t group = 0, entry = 0; group < groups; ++group) {
    for (; entry < next[group]; ++entry) {
      if (rows_with[by_group[entry]]++ == 0) table.labels.push_back(by_group[entry]);
    }
    const auto own = std::span<std::uint32_t>(table.labels).subspan(table.starts.back());
    std::ranges::sort(own);
    for (const std::uint32_t label : own) table.entry_rows.push_back(std::exchange(rows_with[label], 0));
    table.starts.push_back(static_cast<std::uint32_t>(table.labels.size()));
  }
  return table;
}

Array<std::uint32_t> LabelTable::count_in_parts(std::span<const std::uint32_t> part_of_item, std::size_t parts) const {
  Array<std::uint32_t> counts(totals.size() * parts, 0);
  for (std::size_t item = 0; item < items(); ++item) {
    for (std::uint32_t entry = starts[item]; entry < starts[item + 1]; ++entry)
      counts[labels[entry] * parts + part_of_item[item]] += rows_of_entry(entry);
  }
  return counts;
}

}  // namespace cleave::core
