#pragma once

// pandas stores its index in columns that the metadata names or, if the index is a range, in the metadata alone. A
// range is true only of a whole file, so it is read as one more column.

#include <functional>

#include "io/table/table.h"

namespace cleave::core {

/// Flags the index's fields, and adds one for a range, unless that is the default: 0, 1, 2 and so on, with no name.
void restore_pandas_index(FileHead& head, const std::function<std::uint64_t()>& count_rows);

/// If some file has an unnamed index of integers, the default range of the others becomes a column too.
/// A file without rows also takes a named range from the others.
void number_all_rows_or_none(std::vector<FileHead>& heads);

}  // namespace cleave::core
