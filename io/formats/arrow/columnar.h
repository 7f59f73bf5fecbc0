#pragma once

// Parquet and Arrow files as tables. A piece is a row group, a record batch or a part of one, numbered by its `begin`.

#include "io/output/writer.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

/// The head has a last field for an index that the file stores only as a range.
FileHead read_columnar_head(const InputBytes& bytes);

/// Before columns are matched: all files read INT96 in one unit, and number their rows if one does.
void align_columnar_heads(std::vector<FileHead>& heads);

/// Gives each column a type that holds the values of all files, and the table metadata that describes all files.
/// Throws, naming the file and the column, where there is none.
void unify_types(Table& table, const std::vector<FileHead>& heads);

/// Makes the pieces. A group that is too large is cut into ranges of rows or, if only Arrow can read it, streamed in
/// batches into the job's spill.
void cut_columnar(Job& job, Table& table);

/// Some of the file's own columns, in the table's types.
Block read_columnar(const Work& work, const Table& table, const Piece& piece, std::span<const std::uint32_t> columns,
                    PieceReport& report);

/// See TableFormat. Each leaf of a column is the sections of a LeafRows.
std::vector<std::uint64_t> parquet_forms(const Table& table);
std::vector<std::uint64_t> parquet_forms(const WritePlan& plan);
Block read_parquet_leaves(const Work& work, const Table& table, const Piece& piece,
                          std::span<const std::uint32_t> columns);

std::unique_ptr<FormatWriter> make_columnar_writer(const WritePlan& plan, std::size_t files);

}  // namespace cleave::core
