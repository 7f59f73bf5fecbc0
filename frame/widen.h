#pragma once

// Types that differ from file to file.

#include <optional>

#include "base/array.h"
#include "frame/schema.h"
#include "frame/values.h"

namespace cleave::core {

/// The narrowest type that holds the values of both, if there is one.
std::optional<DataType> common_type(const DataType& a, const DataType& b);

/// The values of `column`, which are of type `from`, in its own wider type. Throws if one would change. Decimals are
/// kept in `bytes`.
Values widen(Values values, const DataType& from, const Field& column, Array<char>& bytes);

}  // namespace cleave::core
