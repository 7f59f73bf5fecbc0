#pragma once

// Records whose columns are added, dropped or reordered. Their cells keep their bytes.

#include <string>
#include <string_view>

#include "io/table/table.h"
#include "io/text/records.h"

namespace cleave::core {

bool must_rewrite(const Table& table, const TableFile& file);
/// A chunk of plain texts: the selected columns, in the table's dialect.
Buffer rewrite_records(const Records& records, const Table& table, const TableFile& file, const RecordStyle& style);
/// The header of the selected columns, without its line end.
std::string rewrite_header(const Table& table);

/// Appends text as a field, in quotes if it would not read back the same without them.
void append_field(std::string_view text, const Dialect& dialect, Array<char>& out);

void append_separator(const Dialect& dialect, Array<char>& out);

}  // namespace cleave::core
