#pragma once

#include <cstddef>
#include <cstdint>

#include "base/array.h"
#include "base/buffer.h"

namespace cleave::core {

/// Two hashes for each row of a chunk, which take in one column after another. Equal values have equal hashes.
struct RowHashes {
  explicit RowHashes(std::size_t rows) : first(rows, 0), second(rows, 0) {}

  /// With `normalize`, the chunk holds text, which is hashed normalised.
  void add(const Buffer& chunk, bool normalize);

  Array<std::uint64_t> first;
  Array<std::uint64_t> second;
};

}  // namespace cleave::core
