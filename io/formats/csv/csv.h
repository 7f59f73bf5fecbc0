#pragma once

// What the files of the delimited formats share.

#include "io/text/line_format.h"

namespace cleave::core {

/// Works out the dialect, the title lines and the header of a file, by the rules of docs/input.md. It notes what it
/// guessed, and throws where the file is ambiguous. `usual` is the format's own separator.
FileHead sniff_csv(const InputBytes& bytes, const std::string& usual, const ReadOptions& options);
/// The same for a later file of a table. Most repeat the first one's header, or have its dialect and no header.
FileHead follow_csv(const InputBytes& bytes, const std::string& usual, const ReadOptions& options,
                    const FileHead& first);
/// Adds a warning to the head if the first row looks like units, or the last like totals.
void warn_of_odd_rows(const InputBytes& bytes, const ReadOptions& options, FileHead& head);

Block parse_csv_columns(Records& records, const Table& table, const TableFile& file, std::span<const ColumnRead> reads);
/// One field of the rows from `first` on, as it stands in the text. An empty one has no data. If it
/// `seeks_quotes`, it returns false only if none starts with a quote.
bool find_fields(const Records& records, const TableFile& file, std::uint32_t field, std::size_t first,
                 bool seeks_quotes, std::span<std::string_view> fields);

/// The selected columns of a piece, in the table's dialect. Cells keep their bytes.
Buffer read_csv_records(const Work& work, const Table& table, const Piece& piece, bool plain_line_ends);
/// These throw if a record, or any of a chunk of them, would not read back with one more field.
void check_room_after(std::string_view record, const Dialect& dialect);
void check_room_for_cell(const Table& table, const Buffer& records);
/// The header of the selected columns, without its line end.
std::string rewrite_header(const Table& table);
/// Appends text as a field, in quotes if it would not read back the same without them. Throws if it needs quotes and
/// the dialect has none.
void append_field(std::string_view text, const Dialect& dialect, Array<char>& out);
void append_separator(const Dialect& dialect, Array<char>& out);

}  // namespace cleave::core
