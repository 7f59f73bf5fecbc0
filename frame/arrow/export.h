#pragma once

#include "base/key_table.h"
#include "frame/arrow/arrow_type.h"
#include "frame/chunk.h"

namespace cleave::core {

/// Builds Arrow arrays of one type, one after another. Each dictionary starts with that of the array before.
class ArrayBuilder {
 public:
  /// The type must outlive it.
  explicit ArrayBuilder(const ArrowType& type);

  /// A batch of a struct type, from one chunk of each column. Without chunks it has no rows, only the dictionaries.
  Released<ArrowArray> build(std::span<const Buffer> columns);

 private:
  void append(const Values& values);
  /// For a dictionary. It looks each value up once, and only if some row has it.
  void append(const Factors& factors);
  void append_numbers(const Values& values);
  void append_validity(bool valid);
  void append_number(std::uint64_t number);
  void append_bytes(std::string_view bytes);
  /// Appends the opaque value at `at`, and moves `at` past it.
  void append_opaque(const char*& at);
  /// Appends a null or, if `valid`, an empty value: the filler for a child that is not nullable, under a null parent.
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
