#pragma once

// Runs the condition of `--where` over a whole table, and notes how many rows it keeps.

#include "io/table/scan.h"

namespace cleave::core {

/// A frame of the job with the rows of which the condition is true. It has no empty chunk.
FrameInfo filter_frame(Job& job, const FrameInfo& frame, const ReadOptions& options);

/// The columns that the condition of a table's options looks at.
std::vector<ColumnRead> condition_reads(const Table& table);
/// Given a scan of those, marks the rows that each piece keeps, and drops the pieces that keep none.
void filter_pieces(Job& job, Table& table, const FrameInfo& scanned);

}  // namespace cleave::core
