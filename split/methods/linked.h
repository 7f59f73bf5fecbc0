#pragma once

#include "split/keys/classes.h"

namespace cleave::core {

/// Classes rows that are equal in any one column, transitively. Nulls link nothing.
Classes link_rows(Job& job, const KeyFrame& columns, bool warns_of_nulls);

}  // namespace cleave::core
