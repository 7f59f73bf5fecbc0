#pragma once

#include <map>

#include "frame/arrow/c_data.h"
#include "frame/schema.h"

namespace cleave::core {

/// How an Arrow array lays its values out.
struct ArrowShape {
  enum Kind : std::uint8_t { null, bits, fixed, bytes, view, list, fixed_list, record, dictionary };
  Kind kind = null;
  /// The bytes of a fixed value, an offset or an index, or the length of a fixed list.
  std::size_t width = 0;
};

using Metadata = std::map<std::string, std::string>;

/// An ArrowSchema as a plain value. A field keeps it as its descriptor, so that it is written back as it came.
struct ArrowType {
  /// Throws for the few types that cleave cannot carry, such as unions.
  static ArrowType of(const ArrowSchema& schema);
  /// The field's descriptor, or else the usual type for its values.
  static ArrowType of(const Field& field);
  static ArrowType of(const Schema& schema, Metadata metadata);
  /// A nullable type, by its format in the C interface, such as "+l".
  static ArrowType make(std::string format, std::string name, std::vector<ArrowType> children = {});

  /// Flags of cleave's own, which are not exported: the column is a data frame's index, and one without a name.
  static constexpr std::int64_t index_flag = std::int64_t{1} << 32;
  static constexpr std::int64_t unnamed_flag = std::int64_t{1} << 33;

  DataType data_type() const;
  Field field() const;
  void export_to(ArrowSchema& schema) const;
  bool is_nullable() const { return (flags & ARROW_FLAG_NULLABLE) != 0; }
  /// The type of a dictionary's entries, or else this type.
  const ArrowType& value_type() const { return shape.kind == ArrowShape::dictionary ? children[0] : *this; }
  /// Whether the formats agree at every depth, and the names of structs' members.
  bool is_laid_out_like(const ArrowType& other) const;

  std::string format{};
  std::string name{};
  Metadata metadata{};
  std::int64_t flags = ARROW_FLAG_NULLABLE;
  /// A dictionary's one child is the type of its values.
  std::vector<ArrowType> children{};
  ArrowShape shape{};
  /// A dictionary's first entries, as opaque values. Their order can have a meaning, and rows need not use them.
  std::vector<std::string> categories{};

  void serialize(auto& archive) {
    archive(format, name, metadata, flags, children, shape.kind, shape.width, categories);
  }
};

/// Whether the column is an unnamed index of integers, which tells where a row once stood and nothing about it.
bool is_row_number(const Field& field);
/// Appends those columns of `schema` that are its index, unless they are among `columns` already.
void add_index_columns(const Schema& schema, std::vector<std::uint32_t>& columns);

}  // namespace cleave::core
