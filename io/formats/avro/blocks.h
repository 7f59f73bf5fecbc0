#pragma once

// Finding and unpacking the blocks of a piece. A piece holds the blocks that start in its range of bytes.

#include "io/formats/avro/file_notes.h"

namespace cleave::core::avro {

/// The records of a piece, unpacked.
struct UnpackedPiece {
  /// Whole records of one block, which starts at `offset` in the file.
  struct Run {
    std::uint64_t offset = 0;
    std::uint64_t rows = 0;
    std::size_t begin = 0;
    std::size_t size = 0;
  };

  /// It starts with room for a chunk's header, so that the records can become a chunk where they lie.
  UnpackedPiece();
  std::string_view records(const Run& run) const { return {bytes.data() + run.begin, run.size}; }

  Array<char> bytes;
  std::vector<Run> runs;
  /// It has no rows yet. A damaged block is its `fault`.
  PieceReport report;
};

UnpackedPiece unpack_piece(const InputBytes& input, const FileNotes& notes, const Piece& piece, bool takes_checksums);

/// The block at an offset, whose sync marker is checked. Throws Damage.
BlockPlace find_block(const InputBytes& input, std::uint64_t start, const FileNotes& notes);
/// Appends up to `most` bytes, and returns whether the stream ended before that. About `expected` may come.
bool append_unpacked(Stream& records, std::uint64_t expected, std::uint64_t most, Array<char>& out);

Fault block_fault(std::uint64_t offset, const Damage& damage);

}  // namespace cleave::core::avro
