#pragma once

// Several chunks of one column, seen as one. Decoded texts point into the chunks.

#include "base/buffer.h"
#include "frame/values.h"

namespace cleave::core {

struct ChunkView;

/// One column of any number of blocks.
Values decode_column(std::span<const Block> blocks, std::size_t column, Storage storage);

/// These three need at least one chunk.
Values decode_all(std::span<const ChunkView> chunks);
/// Avoids decoding where it can: numbers of one scale are joined as codes, and small dictionaries are merged.
Buffer join_chunks(std::span<const ChunkView> chunks);
Buffer join_column(std::span<const Block> blocks, std::size_t column);

}  // namespace cleave::core
