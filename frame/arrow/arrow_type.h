#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

/// An ArrowSchema as a plain value. A field keeps it as its descriptor, so that it is written back as it came.
struct ArrowType {
  /// Throws for the few types that cleave cannot carry, such as unions.
  static ArrowType of(const ArrowSchema& schema);
  /// The field's descriptor, or else the usual type for its values.
  static ArrowType of(const Field& field);
  static ArrowType of(const Schema& schema, std::string metadata);

  DataType data_type() const;
  Field field() const;
  void export_to(ArrowSchema& schema) const;
  bool is_nullable() const { return (flags & ARROW_FLAG_NULLABLE) != 0; }
  /// Whether opaque values of the one can be read as the other.
  bool is_laid_out_like(const ArrowType& other) const;

  std::string format{};
  std::string name{};
  /// In the interface's own encoding.
  std::string metadata{};
  std::int64_t flags = ARROW_FLAG_NULLABLE;
  /// A dictionary's one child is the type of its values.
  std::vector<ArrowType> children{};
  ArrowShape shape{};
  /// The opaque values that a dictionary starts with. Their order can have a meaning, and they need not be in use.
  std::vector<std::string> categories{};

  void serialize(auto& archive) {
    archive(format, name, metadata, flags, children, shape.kind, shape.width, categories);
  }
};

}  // namespace cleave::core
