#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "frame/schema.h"

namespace cleave::core {

struct ArrowType;

/// A chunk of an opaque column as texts: JSON for lists, structs and maps, and 12:30:00 for a time of day.
Buffer opaque_as_text(const Field& field, const Buffer& chunk);

/// Appends the opaque value at `at` as JSON, and returns where it ends. Text of Arrow's JSON type is not quoted again.
const char* append_opaque_json(const ArrowType& declared, const char* at, std::string_view column, Array<char>& out);

/// Whether those texts are JSON.
bool is_nested(const Field& field);

}  // namespace cleave::core
