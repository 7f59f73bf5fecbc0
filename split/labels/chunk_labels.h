#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "frame/schema.h"

namespace cleave::core {

/// How the columns of `--labels` are to be read.
struct LabelSyntax {
  Schema columns{};
  /// What stands between the labels of a text, if anything.
  std::string separator{};
  /// The lists are vectors of 0 and 1, and a label is a position that holds 1.
  bool by_position = false;
};

/// The labels of one chunk's rows, under numbers of the chunk's own.
struct ChunkLabels {
  /// Takes one chunk of each column. Throws, naming the column and the value, if one spells no labels. Thread-safe.
  static ChunkLabels read(const LabelSyntax& syntax, std::span<const Buffer> chunks, std::uint64_t first_row);

  struct Tally {
    std::uint64_t rows = 0;
    /// A sum of hashes of the rows' numbers: it tells labels apart without their names.
    std::uint64_t fingerprint = 0;
  };

  /// For each label: a chunk of texts, and a Tally.
  Buffer names;
  Buffer tallies;
  /// 32-bit numbers: where each row's entries end, and each entry's label.
  Buffer ends;
  Buffer labels;
  /// The fewest and the most elements of a list that has any.
  std::uint32_t shortest_list = UINT32_MAX;
  std::uint32_t longest_list = 0;
};

}  // namespace cleave::core
