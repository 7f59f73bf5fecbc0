#pragma once

#include <functional>

#include "base/buffer.h"
#include "frame/schema.h"
#include "io/filter/condition.h"

namespace cleave::core {

/// The table's column for each of the condition's. Throws an error that points at a name which is none.
std::vector<std::uint32_t> find_columns(std::span<const std::string> names, const Condition& condition);

/// A condition that is bound to the types of its columns. Thread-safe.
class RowFilter {
 public:
  /// `columns` has a field for each of the condition's. Throws an error that points at a value of the wrong type.
  RowFilter(const Condition& condition, const Schema& columns, const std::string& date_format);

  /// The rows of which the condition is true, given a chunk of each of its columns. Throws if a column of text is used
  /// as another type, which it may be only while it holds nothing but nulls.
  Array<std::uint32_t> select(std::span<const Buffer> columns, std::size_t rows) const;

  struct Chunk;
  using Test = std::function<Array<Truth>(const Chunk&)>;

 private:
  Test test_;
};

}  // namespace cleave::core
