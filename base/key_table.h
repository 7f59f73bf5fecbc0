#pragma once

#include <memory>

#include "base/array.h"

namespace cleave::core {

/// Numbers distinct byte strings from 0, in the order in which they first come. Keys must lie in padded memory.
class KeyTable {
 public:
  static constexpr std::uint32_t absent = UINT32_MAX;

  KeyTable();
  KeyTable(KeyTable&& other) noexcept;
  KeyTable& operator=(KeyTable&& other) noexcept;
  ~KeyTable();

  /// Writes each key's number to `ids`, adding the keys that are new.
  void intern(std::span<const std::string_view> keys, std::uint32_t* ids);
  /// The same for one key, which need not lie in padded memory.
  std::uint32_t intern(std::string_view key);
  /// Writes each key's number, or `absent`.
  void find(std::span<const std::string_view> keys, std::uint32_t* ids) const;

  /// Makes room for this many keys in all.
  void reserve(std::size_t keys);

  std::size_t size() const { return offsets_.size() - 1; }
  std::string_view key(std::size_t id) const { return {bytes_.data() + offsets_[id], offsets_[id + 1] - offsets_[id]}; }
  /// All keys, end to end.
  std::string_view bytes() const { return view_of(bytes_); }
  std::span<const std::uint64_t> offsets() const { return offsets_; }
  std::uint64_t memory() const;

 private:
  /// A slot holds a key of up to 16 bytes inline, so that a lookup touches one cache line, or else the key's hash.
  struct Slot {
    std::uint64_t low;
    std::uint64_t high;
    std::uint32_t length;
    std::uint32_t id;
  };

  class FewKeys;

  static Slot slot_for(std::string_view key);
  std::size_t home_of(const Slot& slot) const;
  std::size_t locate(const Slot& wanted, std::string_view key) const;
  template <class Visit>
  void for_each_slot(std::span<const std::string_view> keys, Visit visit) const;
  [[gnu::noinline]] std::uint32_t add(Slot& slot, Slot wanted, std::string_view key);
  void prefetch_long_keys(std::span<const Slot> wanted) const;
  void grow(std::size_t slots);

  Array<Slot> slots_;
  int shift_ = 0;
  Array<char> bytes_;
  Array<std::uint64_t> offsets_;
  /// Made only after enough keys have come to repay it.
  std::unique_ptr<FewKeys> few_;
  std::uint64_t keys_seen_ = 0;
};

}  // namespace cleave::core
