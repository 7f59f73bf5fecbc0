#pragma once

#include "io/table/table.h"

namespace cleave::core {

/// Gives each column of a typed table a type that holds the values of all files. Throws, naming the file and the
/// column, where there is none.
void unify_column_types(Table& table, const std::vector<FileHead>& heads);

}  // namespace cleave::core
