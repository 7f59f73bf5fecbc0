#pragma once

// Passing over values. This checks their structure: lengths, counts, and the indices of unions and enums.

#include "io/formats/avro/binary.h"
#include "io/formats/avro/schema.h"

namespace cleave::core::avro {

/// All of these throw Damage. `depth` counts the values around this one.
void skip_value(const AvroType& type, Cursor& cursor, int depth = 0);
/// Reads an index, and returns it if the union or the enum has it.
std::size_t read_branch(const AvroType& choice, Cursor& cursor);
std::size_t read_symbol(const AvroType& enumeration, Cursor& cursor);
void check_depth(int depth);

}  // namespace cleave::core::avro
