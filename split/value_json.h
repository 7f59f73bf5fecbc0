#pragma once

#include "base/json.h"
#include "frame/values.h"

namespace cleave::core {

/// Null, a bool or a finite number as such, and any other value as its text.
Json value_json(const DataType& type, const Values& values, std::size_t row);

}  // namespace cleave::core
