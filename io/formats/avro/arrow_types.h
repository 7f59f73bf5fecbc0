#pragma once

// The types that frames give to Avro's.

#include "frame/arrow/arrow_type.h"
#include "io/formats/avro/schema.h"

namespace cleave::core::avro {

/// A union of several types is a struct with a member for each. Where a type recurs, the value is JSON text.
ArrowType arrow_type_of(const AvroType& type, std::string name);
/// The same, but an enum that is a column is a dictionary.
ArrowType column_type_of(const AvroField& field);
/// The names of the members of a union's struct.
std::vector<std::string> branch_names(const AvroType& choice);

inline std::size_t decimal_width(const AvroType& type) { return type.precision > 38 ? 32 : 16; }

}  // namespace cleave::core::avro
