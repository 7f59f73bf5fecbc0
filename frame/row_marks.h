#pragma once

// Rows that keep their order can be named by a bit each. Their codes are then packed together many at a time, which is
// faster than gathering them by their numbers unless the rows are few.

#include <optional>

#include "base/buffer.h"

namespace cleave::core {

class RowMarks {
 public:
  explicit RowMarks(std::size_t rows) : bits_((rows + 63) / 64, 0) {}

  /// Marks the rows that have this number, too; no number may come twice. There is a number for each row, in padded
  /// memory.
  void mark(std::span<const std::uint32_t> numbers, std::uint32_t number);
  std::size_t count() const { return count_; }

  /// What take_each() gives for the marked rows. Nothing if the encoding needs their numbers.
  static std::optional<Block> take_each(const Buffer& chunk, std::span<const RowMarks> selections);

 private:
  Array<std::uint64_t> bits_;
  std::size_t count_ = 0;
};

}  // namespace cleave::core
