#pragma once

#include "io/table/table.h"

namespace cleave::core {

/// A table of Parquet files with these fields, which reads them as they are stored. The caller adds the files.
Table table_of_stored(const TableFormat& parquet, const Schema& fields);
/// Reads some fields of one row group of a file. `file.reader_notes` are those of its head.
ParsedPiece read_stored_fields(const Work& work, const Schema& fields, TableFile file, std::uint64_t group,
                               std::span<const std::uint32_t> wanted);

/// Calls `visit` with each action of a Parquet checkpoint that says what the table is, spelled as a line of the log,
/// but with maps as lists of pairs.
void read_checkpoint(const Work& work, const Input& file, const std::function<void(std::string_view)>& visit);

}  // namespace cleave::core
