#pragma once

#include <cstddef>
#include <cstdint>

#include "base/array.h"
#include "base/buffer.h"
#include "base/random.h"
#include "split/keys/hashed_keys.h"

namespace cleave::core {

/// Two hashes for each row of a chunk, which take in one column after another. Equal values have equal hashes.
struct RowHashes {
  explicit RowHashes(std::size_t rows) : first(rows, 0), second(rows, 0) {}

  /// With `normalize`, the chunk holds text, which is hashed normalised.
  void add(const Buffer& chunk, bool normalize);

  HashedKey key(std::size_t row, std::uint32_t value) const {
    return {first[row], static_cast<std::uint32_t>(second[row]), value};
  }
  /// Chosen by bits that the key does not have.
  std::uint32_t receiver(std::size_t row, std::size_t receivers) const {
    return static_cast<std::uint32_t>((second[row] >> 32) * receivers >> 32);
  }
  /// After a single column: whether the row's value is null.
  bool is_lone_null(std::size_t row) const { return first[row] == mix(0) && second[row] == mix(1 + increment); }

  static constexpr std::uint64_t increment = 0x9E3779B97F4A7C15;
  Array<std::uint64_t> first;
  Array<std::uint64_t> second;
};

}  // namespace cleave::core
