#pragma once

#include "base/array.h"
#include "base/random.h"

namespace cleave::core {

/// Numbers distinct integers from 0, in the order in which they first come.
class IntegerTable {
 public:
  static constexpr std::uint32_t absent = UINT32_MAX;

  /// Keys in [0, dense) index an array directly, which spares them the hashing.
  explicit IntegerTable(std::size_t dense = 0);
  /// A table whose keys all lie in [least, least + count). It stores no keys(), and serves only intern(). Pages of the
  /// array that no key touches take no memory.
  static IntegerTable of_range(std::int64_t least, std::size_t count);

  /// Writes each key's number to `ids`, adding the keys that are new.
  void intern(std::span<const std::int64_t> keys, std::uint32_t* ids);
  /// Only after intern(), with no shrink() since.
  std::uint32_t find(std::int64_t key) const {
    if (is_direct(key)) return direct_[key] - 1;
    return slots_.empty() ? absent : slots_[locate(key)] - 1;
  }

  std::span<const std::int64_t> keys() const { return keys_; }
  std::size_t size() const { return size_; }
  std::uint64_t memory() const;

  void reserve(std::size_t keys);
  void clear();
  /// Frees all but the keys. The next intern() builds the rest again.
  void shrink();

 private:
  template <bool StoresKeys>
  void intern_directly(std::span<const std::int64_t> keys, std::uint32_t* ids);
  bool is_direct(std::int64_t key) const { return static_cast<std::uint64_t>(key) < direct_.size(); }
  std::size_t home_of(std::int64_t key) const { return mix(static_cast<std::uint64_t>(key)) & (slots_.size() - 1); }
  std::size_t locate(std::int64_t key) const {
    std::size_t at = home_of(key);
    while (slots_[at] != 0 && keys_[slots_[at] - 1] != key) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  bool stores_keys_ = true;
  std::int64_t least_ = 0;
  std::size_t size_ = 0;
  Array<std::int64_t> keys_;
  /// Both hold a key's number plus 1, or 0 where they are empty.
  Array<std::uint32_t> direct_;
  Array<std::uint32_t> slots_;
};

}  // namespace cleave::core
