#pragma once

// Avro files as a table.

#include "io/table/table.h"

namespace cleave::core::avro {

FileHead read_avro_head(const InputBytes& input, const ReadOptions& options);
/// Gives the columns types that fit all files, and the table the metadata on which all files agree.
void join_avro_heads(Table& table, const std::vector<FileHead>& heads);
void cut_avro(Job& job, Table& table, std::uint64_t usual_size);

/// Some of the files' own columns, in the table's types. A damaged block is the report's `fault`.
ParsedPiece read_avro_columns(const Work& work, const Table& table, const Piece& piece,
                              std::span<const ColumnRead> reads);
/// The records of a piece that has been scanned, as a chunk of plain texts.
Buffer read_avro_records(const Work& work, const Table& table, const Piece& piece);

}  // namespace cleave::core::avro
