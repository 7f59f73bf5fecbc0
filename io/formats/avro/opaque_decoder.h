#pragma once

#include <map>

#include "frame/arrow/arrow_type.h"
#include "io/formats/avro/binary.h"
#include "io/formats/avro/schema.h"

namespace cleave::core::avro {

/// Turns Avro's values into the opaque values of frame/arrow/import.h, in the types of arrow_type_of(). Throws Damage.
/// Belongs to one thread.
class OpaqueDecoder {
 public:
  /// `input_bytes` is the size of all that it will be given.
  explicit OpaqueDecoder(std::uint64_t input_bytes);

  /// Appends a value to bytes().
  void decode(const AvroType& type, Cursor& cursor);
  /// Padded.
  std::string_view bytes() const { return view_of(out_); }
  /// Counts values that take no bytes, of which a few bytes could claim any number.
  void count_empty_values(std::uint64_t count);

 private:
  void decode_union(const AvroType& choice, Cursor& cursor);
  void decode_items(const AvroType& collection, Cursor& cursor);
  void decode_decimal(const AvroType& type, Cursor& cursor);
  void decode_uuid(Cursor& cursor);
  void decode_duration(Cursor& cursor);
  /// Appends the value to `json_`.
  void print(const AvroType& type, Cursor& cursor, int depth);
  void print_items(const AvroType& collection, Cursor& cursor, int depth);
  void print_without_recursion(const AvroType& type, Cursor& cursor);

  void append_fixed(std::string_view bytes);
  void append_sized(std::string_view bytes);
  template <class Number>
  void append_fixed_number(Number number);
  void check_size() const;

  Array<char> out_ = Array<char>(0);
  Array<char> json_ = Array<char>(0);
  std::map<const AvroType*, ArrowType> printed_types_;
  std::map<const AvroType*, std::vector<std::string>> branch_names_;
  std::uint64_t empty_values_left_;
};

/// These throw Damage for a value that its type does not allow.
std::int32_t checked_int(std::int64_t number);
bool checked_boolean(char byte);

}  // namespace cleave::core::avro
