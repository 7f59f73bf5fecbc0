#pragma once

// Some writers, such as Polars, may put a whole table in one block. Such blocks are walked once, and cut into runs of
// whole records. The runs are the file's `groups`, and a piece is one of them, numbered by its `begin`.

#include "io/formats/avro/blocks.h"

namespace cleave::core::avro {

/// Fills the notes' sizes from the first block, and lists all blocks if that one is large. Throws errors.
void survey_blocks(const InputBytes& input, const ReadOptions& options, FileNotes& notes);

/// Fills the `groups` of the files that have large blocks. The runs of compressed blocks go to the job's spill.
void cut_large_blocks(Job& job, Table& table, std::uint64_t run_size);

UnpackedPiece read_run(const Work& work, const TableFile& file, const FileNotes& notes, const Piece& piece);

}  // namespace cleave::core::avro
