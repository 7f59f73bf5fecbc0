#pragma once

#include "base/buffer.h"
#include "base/random.h"
#include "frame/arrow/arrow_type.h"

namespace cleave::core {

/// The member of a file's struct that holds the table's member `name`, if it has values. In a table that maps columns
/// `by_id`, the name is an id.
std::optional<std::uint32_t> find_member(const ArrowType& stored, const std::string& name, bool by_id);

/// Turns values of a file's type into the table's. Since the file was written, numbers may have been widened, and
/// structs may have gained, lost or moved members. Spark also stores times in nanoseconds, whatever the table's type.
/// The types must outlive it. Failures throw an Error that names neither the file nor the column.
class Conversion {
 public:
  /// Throws unless the table's type can hold the file's.
  Conversion(const ArrowType& stored, const ArrowType& wanted, bool by_id);

  Buffer apply(const Buffer& chunk) const;

 private:
  Conversion(const ArrowType& stored, const ArrowType& wanted, bool by_id, bool is_map_entry);
  void match_members(bool by_id, bool is_map_entry);
  void match_leaves();

  SignedWide scaled(SignedWide number) const;
  /// Appends the opaque value at `at` in the table's type, and returns where it ends.
  const char* convert_opaque(const char* at, Array<char>& out) const;

  const ArrowType* stored_;
  const ArrowType* wanted_;
  DataType from_;
  DataType to_;
  /// Its values are the same numbers, or the same bytes, in both types.
  bool keeps_values_ = false;
  /// That is also true of the bytes that stand for them in an opaque value.
  bool keeps_layout_ = false;
  SignedWide factor_ = 1;
  std::int64_t divisor_ = 1;
  /// The file's member for each of the table's, and a conversion for each that there is.
  std::vector<std::optional<std::uint32_t>> sources_;
  std::vector<Conversion> children_;
};

}  // namespace cleave::core
