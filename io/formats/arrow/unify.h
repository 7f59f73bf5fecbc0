#pragma once

// Makes one table of Parquet or Arrow files that differ in types and metadata.

#include "io/table/table.h"

namespace cleave::core {

/// Before columns are matched: all files read INT96 in one unit, and number their rows if one does.
void align_columnar_heads(std::vector<FileHead>& heads);

/// Gives each column a type that holds the values of all files, and the table metadata that describes all files.
/// Throws, naming the file and the column, where there is none.
void unify_types(Table& table, const std::vector<FileHead>& heads);

}  // namespace cleave::core
