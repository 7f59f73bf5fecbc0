#pragma once

#include <cstdint>

#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/integer_table.h"
#include "base/key_table.h"
#include "frame/values.h"

namespace cleave::core {

/// The integers from `least` on that a column holds. The one after them stands for null.
struct IntegerSpan {
  std::int64_t least = 0;
  std::uint64_t count = 0;
  /// They are few enough for a table with a place for each.
  bool is_dense = false;

  void serialize(auto& archive) { archive(least, count, is_dense); }
};

/// Numbers the distinct keys of chunks, in the order of their first rows. Belongs to one thread.
class KeyNumbering {
 public:
  explicit KeyNumbering(const std::optional<IntegerSpan>& span = std::nullopt);

  /// The number of each row's key, given one chunk of each key column.
  Array<std::uint32_t> number(std::span<const Buffer> chunks);
  /// Spares the growing where about so many keys are to come.
  void expect(std::size_t keys);
  std::size_t size() const { return size_; }
  std::uint64_t memory() const {
    return table_.memory() + integers_.memory() + key_bytes_ + (direct_.empty() ? 0 : 4 * size_);
  }
  /// The keys in the order of their numbers: batches with one chunk of each column.
  const std::vector<Block>& keys() const { return keys_; }

 private:
  Array<std::uint32_t> number_rows(std::span<const Buffer> chunks);
  Array<std::uint32_t> intern(std::span<Values> columns);
  /// Replaces offsets into a dense span by their numbers.
  void intern_directly(Array<std::uint32_t>& offsets);

  KeyTable table_;
  IntegerTable integers_;
  std::optional<IntegerSpan> span_;
  /// Each integer's number plus 1, and then that of null. Pages that no key touches take no memory.
  Array<std::uint32_t> direct_;
  std::size_t size_ = 0;
  std::vector<Block> keys_;
  std::uint64_t key_bytes_ = 0;
};

}  // namespace cleave::core
