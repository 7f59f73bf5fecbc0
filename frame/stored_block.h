#pragma once

// A frame's block as snapshots hold it: the size of each chunk in 8 bytes, and then the chunks, each on a multiple
// of 8.

#include <optional>

#include "base/buffer.h"
#include "frame/schema.h"

namespace cleave::core {

/// All padding is zero, so equal chunks give equal bytes, and nothing else of this process's memory is in them.
Array<char> store_block(std::span<const Buffer> chunks);
/// Slices of `stored`. Nothing, unless it holds a chunk of `rows` rows for each column.
std::optional<Block> load_block(const Buffer& stored, const Schema& schema, std::uint64_t rows);

}  // namespace cleave::core
