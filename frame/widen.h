#pragma once

// Types that differ from file to file.

#include "base/array.h"
#include "frame/schema.h"
#include "frame/values.h"

namespace cleave::core {

/// The narrowest type that holds the values of both, if there is one.
std::optional<DataType> common_type(const DataType& a, const DataType& b);

/// Converts values from the type `from` to the wider type of `column`. Throws if a value would change. Widened decimals
/// point into `bytes`.
Values widen(Values values, const DataType& from, const Field& column, Array<char>& bytes);

}  // namespace cleave::core
