#pragma once

// The types of a Delta table, and the spelling of partition values. Failures throw an Error without the table's name.

#include "base/buffer.h"
#include "frame/arrow/arrow_type.h"

namespace cleave::core {

/// What finds a column in the data files: its name, or one of two things that outlast a renaming.
enum class ColumnMapping : std::uint8_t { none, physical_name, id };

/// The log's `schemaString` as a struct. At every depth, its members are named by what `mapping` says.
ArrowType parse_delta_schema(const std::string& text, ColumnMapping mapping);

/// A chunk of one row. The empty text is null.
Buffer parse_partition_value(std::string_view text, const Field& column);

}  // namespace cleave::core
