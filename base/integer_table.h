#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/array.h"
#include "base/random.h"

namespace cleave::core {

/// Numbers distinct integers from 0, in the order in which they first come.
class IntegerTable {
 public:
  static constexpr std::uint32_t absent = UINT32_MAX;

  /// Keys from 0 to below `dense` get a place each, which spares them the hashing.
  explicit IntegerTable(std::size_t dense = 0) : direct_(dense, 0) {}

  void intern(std::span<const std::int64_t> keys, std::uint32_t* ids);
  /// Only after intern(), with no shrink() since.
  std::uint32_t find(std::int64_t key) const {
    return (is_direct(key) ? direct_[key] : slots_.empty() ? 0 : slots_[locate(key)]) - 1;
  }

  std::span<const std::int64_t> keys() const { return keys_; }
  std::size_t size() const { return keys_.size(); }
  std::uint64_t memory() const { return keys_.capacity_bytes() + direct_.capacity_bytes() + slots_.capacity_bytes(); }

  void reserve(std::size_t keys);
  void clear();
  /// Frees all but the keys. The next intern() builds the rest again.
  void shrink();

 private:
  bool is_direct(std::int64_t key) const { return static_cast<std::uint64_t>(key) < direct_.size(); }
  std::size_t home_of(std::int64_t key) const { return mix(static_cast<std::uint64_t>(key)) & (slots_.size() - 1); }
  std::size_t locate(std::int64_t key) const {
    std::size_t at = home_of(key);
    while (slots_[at] != 0 && keys_[slots_[at] - 1] != key) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  Array<std::int64_t> keys_;
  /// Both hold a key's number plus 1.
  Array<std::uint32_t> direct_;
  Array<std::uint32_t> slots_;
};

}  // namespace cleave::core
