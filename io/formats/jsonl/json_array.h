#pragma once

// Files that are one JSON array of objects. A piece holds the elements that start in it, as it holds lines elsewhere.

#include "io/text/line_format.h"

namespace cleave::core {

/// Whether a file's first bytes, below `skipped_lines`, are those of an array and not of JSON Lines.
bool starts_json_array(std::string_view start, std::uint64_t skipped_lines);

/// Its format notes hold the white space around the records, for array_framing().
FileHead read_array_head(const InputBytes& bytes, const ReadOptions& options);

void for_each_element(const InputBytes& bytes, const FileHead& head, const LineFormat::RowVisitor& visit);

/// Like Records::read(). Each record is followed by a line feed, which stands in for its comma.
Records read_array_rows(const Work& work, const Table& table, const Piece& piece);
/// Like Records::read_chunk(). Each record is followed by one or more line feeds.
Buffer read_array_chunk(const Work& work, const Table& table, const Piece& piece);

/// Lays records out as the file with these notes does or, without notes, one to a line.
Framing array_framing(std::string_view format_notes);

}  // namespace cleave::core
