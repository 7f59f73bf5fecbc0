#pragma once

#include "io/table/table.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

struct Scanned {
  /// The columns that are kept, with one chunk for each of the table's pieces.
  FrameInfo frame;
  /// The reads, with the evidence of all rows.
  std::vector<ColumnRead> reads;
  /// The records that `--skip-bad-rows` left out.
  Block rejected;
};

/// Reads every piece, checks its records, and settles the types of the given columns. It leaves the table with exact
/// pieces, none of them empty. The first fault in the order of the files is thrown, with its line.
Scanned scan_table(Job& job, Table& table, std::vector<ColumnRead> reads, Keep keep);

/// Makes the pieces exact, as a scan does, but reads no column, applies no condition and tells nothing.
void settle_pieces(Job& job, Table& table);

/// A read of each selected column. If they are `shown`, their names and values must be UTF-8.
std::vector<ColumnRead> selected_reads(const Table& table, bool kept, bool shown = true);
Schema schema_of(const Table& table, std::span<const ColumnRead> reads);

/// The first rows, without reading the others. It leaves the evidence of those rows in the reads.
std::vector<Block> first_rows(Job& job, Table& table, std::uint64_t rows, std::vector<ColumnRead>& reads);

}  // namespace cleave::core
