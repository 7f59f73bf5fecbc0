#pragma once

#include "base/buffer.h"
#include "base/integer_table.h"
#include "base/key_table.h"
#include "frame/values.h"

namespace cleave::core {

struct ChunkView;

/// The range [least, least + count) of an integer column. The value least + count stands for null.
struct IntegerSpan {
  std::int64_t least = 0;
  std::uint64_t count = 0;
  /// They are few enough for a table with a place for each.
  bool is_dense = false;
};

/// Numbers the distinct keys of chunks, in the order of their first rows. Belongs to one thread.
class KeyNumbering {
 public:
  explicit KeyNumbering(const std::optional<IntegerSpan>& span = std::nullopt);

  /// The number of each row's key, given one chunk of each key column.
  Array<std::uint32_t> number(std::span<const Buffer> chunks);
  /// Makes room for about this many keys.
  void expect(std::size_t keys);
  std::size_t size() const { return span_ ? integers_.size() : table_.size(); }
  std::uint64_t memory() const { return table_.memory() + integers_.memory() + key_bytes_; }
  /// The keys in the order of their numbers: batches with one chunk of each column.
  const std::vector<Block>& keys() const { return keys_; }

 private:
  Array<std::uint32_t> number_rows(std::span<const Buffer> chunks);
  Array<std::uint32_t> intern(std::span<Values> columns);
  Array<std::uint32_t> intern_in_steps(ChunkView chunk);
  void intern_integers(Values& values, std::uint32_t* ids);

  KeyTable table_;
  IntegerTable integers_;
  std::optional<IntegerSpan> span_;
  std::vector<Block> keys_;
  std::uint64_t key_bytes_ = 0;
};

}  // namespace cleave::core
