#pragma once

#include "base/buffer.h"
#include "frame/schema.h"

namespace cleave::core {

/// A chunk of an opaque column as texts: JSON for lists, structs and maps, and 12:30:00 for a time of day.
Buffer opaque_as_text(const Field& field, const Buffer& chunk);

/// Whether those texts are JSON.
bool is_nested(const Field& field);

}  // namespace cleave::core
