#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/array.h"
#include "split/labels/label_table.h"

namespace cleave::core {

/// The limits of a table that is to be balanced: its rows, the labels of all its rows, and its labels × its parts.
inline constexpr std::uint64_t most_labelled_rows = 1'000'000'000;
inline constexpr std::uint64_t most_label_entries = 3'000'000'000;
inline constexpr std::uint64_t most_label_cells = 30'000'000;

struct BalancedLabels {
  Array<std::uint32_t> part_of_item;
  /// The rows of each label in each part, at label × parts + part.
  Array<std::uint32_t> counts;
};

/// Gives each item a part, such that each label is less than one row from its share of each part wherever the search
/// gets there. Rows fill the sizes exactly. Groups come near them, and may leave a small part empty.
///
/// The table has rows. The result depends on it, the sizes and the seed alone. It throws only what `throw_if_stopped`
/// does.
BalancedLabels balance_labels(const LabelTable& table, std::span<const std::uint64_t> sizes, std::uint64_t seed,
                              const std::function<void()>& throw_if_stopped);

}  // namespace cleave::core
