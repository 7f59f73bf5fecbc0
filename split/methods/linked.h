#pragma once

#include "split/keys/key_index.h"

namespace cleave::core {

/// Classes rows that are equal in any one column, transitively, given the index of each column. Nulls link nothing.
RowClasses link_rows(Job& job, std::span<const KeyIndex> columns);

}  // namespace cleave::core
