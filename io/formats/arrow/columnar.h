#pragma once

// Parquet and Arrow files as tables. A piece is one row group or record batch, numbered by its `begin`.

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "io/output/writer.h"
#include "mrtask/runtime/job.h"
#include "mrtask/runtime/work.h"

namespace cleave::core {

/// Gives the table one type for each column, which holds the values of all files.
void unify_types(Table& table, const std::vector<FileHead>& heads);

/// Makes the pieces. Groups that are too large to be held are first streamed, in batches, into the job's spill.
void cut_columnar(Job& job, Table& table);

/// Some of the file's own columns, in the table's types.
Block read_columnar(const Work& work, const Table& table, const Piece& piece, std::span<const std::uint32_t> columns,
                    PieceReport& report);

std::unique_ptr<FormatWriter> make_columnar_writer(const WritePlan& plan, std::size_t files);

}  // namespace cleave::core
