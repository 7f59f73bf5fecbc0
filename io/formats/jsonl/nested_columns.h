#pragma once

// Columns of JSON objects and lists as structs and lists.

#include "io/text/records.h"

namespace cleave::core {

inline constexpr FormatOption nested_option{"nested", "", "JSON objects and lists become structs and lists, not text"};

/// Sets `table.nested_fields` from all rows of the table's pieces, and tells which places stay text.
void infer_nested_fields(Job& job, Table& table);

/// A chunk of one of those fields, from each row's value as it is spelled. It may leave a fault in the report.
Buffer nested_chunk(Records& records, const Field& field, std::span<const std::string_view> values,
                    std::span<const std::string> nulls);

}  // namespace cleave::core
