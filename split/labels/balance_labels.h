#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "base/array.h"
#include "split/labels/settling.h"

namespace cleave::core {

/// The limits of a table that is to be balanced: its rows, the labels of all its rows, and its labels × its parts.
inline constexpr std::uint64_t most_labelled_rows = 1'000'000'000;
inline constexpr std::uint64_t most_label_entries = 3'000'000'000;
inline constexpr std::uint64_t most_label_cells = 30'000'000;

/// A table that need not be in this process.
struct LabelSource {
  std::span<const std::uint64_t> totals;
  /// What it returns must last until the search ends.
  std::function<const LabelTable&()> whole;
  /// Empty if the items are groups. The result need not have the totals.
  std::function<FreeRows(const Settling&)> free_rows{};
};

struct BalancedLabels {
  /// With a `split_key`, the items are only the `free_rows`, and the others have their settled_parts().
  Array<std::uint32_t> part_of_item;
  /// The rows of each label in each part, at label × parts + part.
  Array<std::uint32_t> counts;
  std::optional<std::uint64_t> split_key{};
  Array<std::uint32_t> free_rows{};
};

/// Gives each item a part, such that each label is less than one row from its share of each part wherever the search
/// gets there. Rows fill the sizes exactly. Groups come near them, and may leave a small part empty.
///
/// The table has rows. The result depends on it, the sizes and the seed alone. It throws only what its arguments do.
BalancedLabels balance_labels(const LabelSource& source, std::span<const std::uint64_t> sizes, std::uint64_t seed,
                              const std::function<void()>& throw_if_stopped);

}  // namespace cleave::core
