#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "frame/values.h"

namespace cleave::core {

/// Null, a bool or a finite number as such, and any other value as its text.
Json value_json(const DataType& type, const Values& values, std::size_t row);

/// Null for NaN and the infinities.
Json finite(double number);
/// All values of a chunk. Lists, structs and maps come as their JSON text.
Json values_json(const Field& field, const Buffer& chunk);

}  // namespace cleave::core
