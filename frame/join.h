#pragma once

// Several chunks of one column, seen as one. There must be at least one.

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "frame/values.h"

namespace cleave::core {

/// Texts point into the chunks.
Values decode_all(std::span<const Buffer> chunks);
/// The given rows, in the given order. Small dictionaries are merged, and their texts not looked up for each row.
Buffer take_from_all(std::span<const Buffer> chunks, std::span<const std::uint32_t> rows);

}  // namespace cleave::core
