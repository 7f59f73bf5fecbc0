#pragma once

// A chunk's codes without the high bits that all of them leave empty. They cannot be read in place, so they are only
// for bytes that travel.

#include "frame/chunk_format.h"

namespace cleave::core {

/// The `packed_width` for a chunk, or 0 if packing would not make it smaller.
std::uint8_t packed_width_for(const ChunkView& chunk);

/// The bytes that the codes take, for a header with a `packed_width`.
std::size_t packed_size(const ChunkHeader& header);

/// Both read from padded memory and write to padded memory.
void pack_bits(const ChunkHeader& header, const char* codes, char* packed);
void unpack_bits(const ChunkHeader& header, const char* packed, char* codes);

}  // namespace cleave::core
