#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "base/array.h"
#include "base/key_table.h"
#include "frame/arrow/arrow_type.h"
#include "frame/arrow/c_data.h"
#include "frame/arrow/import.h"
#include "frame/chunk.h"
#include "frame/values.h"

namespace cleave::core {

/// Builds Arrow arrays of one type, one after another. A dictionary only ever grows from one to the next.
class ArrayBuilder {
 public:
  /// The type must outlive it.
  explicit ArrayBuilder(const ArrowType& type);

  Released<ArrowArray> build(const Values& values);
  /// For a struct: a batch of rows, given each column's values in turn.
  Released<ArrowArray> build(std::size_t rows, const std::function<Values(std::size_t column)>& column_at);

  /// The same from one chunk of each column.
  Released<ArrowArray> build(std::span<const Buffer> columns);

 private:
  void append(const Values& values);
  /// For a dictionary. It looks each value up once, and only if some row has it.
  void append(const Factors& factors);
  void append_numbers(const Values& values);
  void append_validity(bool valid);
  void append_number(std::uint64_t number);
  void append_bytes(std::string_view bytes);
  /// Takes one value off the front.
  void append_opaque(const char*& at);
  /// A null, or where that is not allowed, the least that can stand under a null parent.
  void append_blank(bool valid);
  void append_entry(std::string_view value);
  void start();
  Released<ArrowArray> finish();

  const ArrowType& type_;
  std::size_t length_ = 0;
  /// One byte for each row, until finish().
  Array<std::uint8_t> nulls_;
  Array<char> slots_;
  Array<char> data_;
  std::vector<ArrayBuilder> children_;
  std::optional<KeyTable> entries_;
};

/// Where the opaque value at `at` ends.
const char* skip_opaque(const ArrowType& type, const char* at);

}  // namespace cleave::core
