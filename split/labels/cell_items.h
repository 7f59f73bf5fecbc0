#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/array.h"
#include "split/labels/placement.h"

namespace cleave::core {

/// The items in each cell of a placement, kept up to date as they move. Belongs to one thread, and refers to the table.
class CellItems {
 public:
  CellItems(const Placement& placement, std::size_t parts);

  /// Valid until the next move().
  std::span<const std::uint32_t> of(std::size_t cell) const { return {&items_[lists_[cell].begin], lists_[cell].size}; }
  void move(std::uint32_t item, std::uint32_t from, std::uint32_t to);

 private:
  /// A stretch of `items_`. When it is full, it moves to a longer one at the end.
  struct List {
    std::uint64_t begin;
    std::uint32_t size;
    std::uint32_t capacity;
  };

  void add(List& list, std::uint32_t item, std::uint32_t entry);
  void remove(List& list, std::uint32_t entry);

  const LabelTable& table_;
  std::size_t parts_;
  Array<List> lists_;
  Array<std::uint32_t> items_;
  /// For each entry of the table, its item's place in the cell's list.
  Array<std::uint32_t> places_;
};

}  // namespace cleave::core
