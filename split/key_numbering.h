#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/key_table.h"

namespace cleave::core {

/// Numbers the distinct keys of chunks, in the order of their first rows. Belongs to one thread.
class KeyNumbering {
 public:
  /// The number of each row's key, given one chunk of each key column.
  Array<std::uint32_t> number(std::span<const Buffer> chunks);

  /// The keys, as row_keys() spells them.
  const KeyTable& table() const { return table_; }

 private:
  KeyTable table_;
};

}  // namespace cleave::core
