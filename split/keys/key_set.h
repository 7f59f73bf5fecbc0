#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/key_table.h"
#include "frame/schema.h"
#include "frame/values.h"

namespace cleave::core {

/// The keys of a file beside the table, such as those to hold out. Where they are many, some may come twice.
struct ListedKeys {
  std::size_t width() const { return schema.size() / 2; }
  /// Its columns from `first` on, to be matched with the table's `fields`. A column of text is matched by the spelling,
  /// whatever type the few keys of the file would suggest. The result has each column once.
  ListedKeys fitted_to(const Schema& fields, std::size_t first) const;

  /// Each column as a value, and then each as its file spells it.
  Schema schema{};
  /// Batches with one chunk of each.
  std::vector<Block> batches{};
};

/// Tells which rows of a table have one of the listed keys. Thread-safe.
class KeySet {
 public:
  KeySet() = default;
  /// `keys` are fitted to `fields`.
  KeySet(Schema fields, const ListedKeys& keys, bool normalize);

  /// 1 for each row whose key is listed, given a chunk of each of the fields.
  Array<std::uint32_t> mark(Block chunks) const;
  std::uint64_t memory() const { return table_.memory(); }

 private:
  /// Makes the chunks comparable with those of the other side, and decodes them.
  std::vector<Values> comparable(const Schema& own, Block& chunks) const;

  Schema fields_;
  Schema listed_;
  bool normalize_ = false;
  KeyTable table_;
};

}  // namespace cleave::core
