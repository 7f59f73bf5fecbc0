#include "split/labels/cell_items.h"

#include <algorithm>

namespace cleave::core {

CellItems::CellItems(const Placement& placement, std::size_t parts)
    : table_(placement.table), parts_(parts), lists_(placement.counts.size(), {}), places_(table_.labels.size()) {
  for (std::uint32_t item = 0; item < table_.items(); ++item) {
    for (std::uint32_t entry = table_.starts[item]; entry < table_.starts[item + 1]; ++entry)
      places_[entry] = lists_[table_.labels[entry] * parts + placement.part_of[item]].size++;
  }
  std::uint64_t end = 0;
  for (List& list : lists_) {
    list.begin = end;
    list.capacity = list.size + list.size / 8;
    end += list.capacity;
  }
  items_.reserve(end + end / 4);
  items_.resize(end);
  for (std::uint32_t item = 0; item < table_.items(); ++item) {
    for (std::uint32_t entry = table_.starts[item]; entry < table_.starts[item + 1]; ++entry)
      items_[lists_[table_.labels[entry] * parts + placement.part_of[item]].begin + places_[entry]] = item;
  }
}

void CellItems::move(std::uint32_t item, std::uint32_t from, std::uint32_t to) {
  for (std::uint32_t entry = table_.starts[item]; entry < table_.starts[item + 1]; ++entry) {
    List* lists = &lists_[table_.labels[entry] * parts_];
    remove(lists[from], entry);
    add(lists[to], item, entry);
  }
}

void CellItems::add(List& list, std::uint32_t item, std::uint32_t entry) {
  if (list.size == list.capacity) {
    list.capacity += list.capacity / 2 + 2;
    std::uint32_t* longer = items_.extend(list.capacity);
    std::copy_n(&items_[list.begin], list.size, longer);
    list.begin = longer - items_.data();
  }
  places_[entry] = list.size;
  items_[list.begin + list.size++] = item;
}

void CellItems::remove(List& list, std::uint32_t entry) {
  const std::uint32_t last = items_[list.begin + --list.size];
  const std::uint32_t* labels = table_.labels.data();
  const std::uint32_t* own =
      std::lower_bound(labels + table_.starts[last], labels + table_.starts[last + 1], labels[entry]);
  items_[list.begin + places_[entry]] = last;
  places_[own - labels] = places_[entry];
}

}  // namespace cleave::core
