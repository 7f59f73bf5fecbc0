#pragma once

#include "split/keys/keys.h"
#include "split/keys/row_classes.h"

namespace cleave::core {

/// Merges the classes whose rows share a value in any one of the columns. Nulls link nothing. The values are never
/// numbered, so it does not matter how many there are.
void merge_linked_classes(Job& job, const KeyFrame& columns, RowClasses& classes);

}  // namespace cleave::core
