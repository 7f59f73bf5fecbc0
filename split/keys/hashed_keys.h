#pragma once

// Keys travel between nodes as 96 bits of their hash. Among a billion keys, the chance that any two are taken for one
// is below one in 10^11.

#include "base/array.h"

namespace cleave::core {

struct HashedKey {
  std::uint64_t high;
  std::uint32_t low;
  /// No part of the key: whatever the sender has to say of it.
  std::uint32_t value;

  bool has_key_of(const HashedKey& other) const { return high == other.high && low == other.low; }
};

/// Numbers distinct keys from 0, in the order in which they first come. Belongs to one thread.
class HashedKeyTable {
 public:
  /// It grows past the `expected` keys if it must.
  explicit HashedKeyTable(std::size_t expected);

  Array<std::uint32_t> number(std::span<const HashedKey> keys);
  /// Each key as it first came.
  std::span<HashedKey> firsts() { return firsts_; }
  std::size_t size() const { return firsts_.size(); }

 private:
  void make_room(std::size_t keys);

  Array<HashedKey> firsts_;
  /// A key's number plus 1, or 0.
  Array<std::uint32_t> slots_;
};

}  // namespace cleave::core
