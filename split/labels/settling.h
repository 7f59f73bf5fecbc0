#pragma once

// In a large table most rows have only common labels. Those keep the part of a random split, and a sample of them is
// left free for the search, to make up for its noise.

#include "split/labels/label_table.h"

namespace cleave::core {

/// The rows that the search may move.
struct FreeRows {
  /// Their labels, and their ascending numbers.
  LabelTable table{};
  Array<std::uint32_t> rows{};
  /// The other rows of each label in each part, at label × parts + part. An added last label is one that all rows have.
  Array<std::uint32_t> settled{};
};

struct Settling {
  /// No size is 0.
  static Settling of(std::span<const std::uint64_t> totals, std::span<const std::uint64_t> sizes,
                     std::uint64_t split_key, std::uint64_t sample_key);

  /// Takes in consecutive rows. Thread-safe.
  void add(const LabelTable& rows, std::uint64_t first_row, FreeRows& free) const;

  std::vector<std::uint64_t> sizes{};
  /// The chance, out of 2³², that a row with this rarest label is free. The last is for rows without a label.
  std::vector<std::uint64_t> chances{};
  std::uint64_t split_key = 0;
  std::uint64_t sample_key = 0;
};

/// The parts that the random split gives consecutive rows.
Array<std::uint32_t> settled_parts(std::span<const std::uint64_t> sizes, std::uint64_t split_key,
                                   std::uint64_t first_row, std::size_t rows);

}  // namespace cleave::core
