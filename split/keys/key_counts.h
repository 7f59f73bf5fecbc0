#pragma once

#include "base/array.h"

namespace cleave::core {

/// Counts the rows of keys that are numbered from 0.
class KeyCounts {
 public:
  /// All ids lie below `keys`, which never shrinks.
  void add(std::span<const std::uint32_t> ids, std::size_t keys);
  std::uint64_t memory() const { return carried_.capacity_bytes() + low_.capacity_bytes(); }
  Array<std::int64_t> totals() &&;

 private:
  /// A count is the sum of both. Most rows touch only its low byte, so eight times as many keys fit in the cache.
  Array<std::int64_t> carried_;
  Array<std::uint8_t> low_;
};

}  // namespace cleave::core
