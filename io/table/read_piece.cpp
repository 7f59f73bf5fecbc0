// Reads a piece in whatever format its table has.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/json_text.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "frame/values.h"
#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/columnar.h"
#include "io/formats/csv/csv_columns.h"
#include "io/formats/csv/csv_records.h"
#include "io/formats/csv/sniff.h"
#include "io/formats/jsonl/jsonl.h"
#include "io/formats/libsvm/libsvm.h"
#include "io/table/table.h"
#include "io/text/column_parser.h"
#include "io/text/parse_columns.h"
#include "io/text/records.h"
#include "io/text/splice.h"

namespace cleave::core {
namespace {

/// Parses cells that come from no text file, by the rules for those that do.
Buffer parse_cells(const Table& table, const TableFile& file, const ColumnRead& read, Array<std::string_view> cells,
                   Evidence& evidence) {
  apply_null_texts(cells, table.options.nulls);
  ColumnParser parser(read.as_spelled ? CellRules{Type::text} : table.rules_for(read.column, file), read.evidence,
                      cells.size());
  ColumnParser::Outcome outcome = ColumnParser::Outcome::start_again;
  while (outcome == ColumnParser::Outcome::start_again) outcome = parser.parse(cells, 0);
  if (outcome == ColumnParser::Outcome::misfit)
    fail(printable(file.input.name), ": ", misfit_problem(table, read.column, cells[parser.misfit_row()]));
  evidence = parser.evidence();
  return encode(parser.values());
}

Buffer folder_column(const Table& table, const TableFile& file, const ColumnRead& read, std::size_t rows,
                     Evidence& evidence) {
  const auto& text = file.folder_value(table.names()[read.column]);
  const Buffer padded = Buffer::copy_of(text.value_or("") + " ");
  return take(
      parse_cells(table, file, read, {1, text ? padded.view().substr(0, text->size()) : std::string_view()}, evidence),
      Array<std::uint32_t>(rows, 0));
}

/// `--type` on a typed column goes by way of each value's text.
Buffer retyped_column(const Table& table, const TableFile& file, const ColumnRead& read, const Buffer& chunk,
                      Evidence& evidence) {
  const Field& field = table.head.schema[read.column];
  const bool opaque = field.type.kind == Type::opaque;
  const Buffer source = opaque ? opaque_as_text(field, chunk) : chunk;
  const Values values = decode(source);
  Array<char> bytes(0);
  Array<std::size_t> ends;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!is_missing(values, row)) append_text(opaque ? DataType{} : field.type, values, row, bytes);
    ends.push_back(bytes.size());
  }
  if (table.forced_types[read.column] == Type::text && !is_utf8(view_of(bytes)))
    fail(printable(file.input.name), ": column ", quote(field.name), " is not UTF-8, so it does not fit ",
         option("type", "text"));
  Array<std::string_view> cells(ends.size());
  for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++])
    cells[row] = is_missing(values, row) ? std::string_view() : std::string_view(&bytes[begin], ends[row] - begin);
  return parse_cells(table, file, read, std::move(cells), evidence);
}

ParsedPiece read_typed_columns(const Work& work, const Table& table, const Piece& piece,
                               std::span<const ColumnRead> reads) {
  const auto is_needed = [&](const ColumnRead& read) { return read.kept || !table.is_typed(read.column); };
  std::vector<std::uint32_t> columns;
  for (const ColumnRead& read : reads) {
    if (is_needed(read)) columns.push_back(read.column);
  }
  ParsedPiece parsed;
  const Block chunks = read_columnar(work, table, piece, columns, parsed.report);
  auto next = chunks.begin();
  for (const ColumnRead& read : reads) {
    Evidence& evidence = parsed.report.evidence.emplace_back();
    if (!is_needed(read)) continue;
    const Buffer chunk =
        table.is_typed(read.column) ? *next++ : retyped_column(table, table.files[piece.file], read, *next++, evidence);
    if (read.kept) parsed.chunks.push_back(chunk);
  }
  return parsed;
}

ParsedPiece read_own_columns(const Work& work, const Table& table, const Piece& piece,
                             std::span<const ColumnRead> reads) {
  if (table.format.is_columnar()) return read_typed_columns(work, table, piece, reads);
  Records records = Records::read(work, table, piece, !reads.empty() && table.format.is_delimited());
  const auto parse = table.format.is_delimited()            ? parse_csv_columns
                     : table.format.format == Format::jsonl ? parse_jsonl_columns
                                                            : parse_libsvm_columns;
  Block chunks = records.report.fault ? Block() : parse(records, table, table.files[piece.file], reads);
  return {std::move(records.report), std::move(chunks)};
}

/// Adds the columns of the folders to JSON records that keep all their own.
Buffer with_folder_members(const Table& table, const TableFile& file, Buffer records) {
  Array<char> members;
  for (const std::uint32_t column : table.selected) {
    if (!table.is_from_folders(column)) continue;
    members.push_back(',');
    append_json_string(table.names()[column], members);
    members.append(":" + json_of_folder_value(file.folder_value(table.names()[column])));
  }
  if (members.empty()) return records;
  return splice_cells(table, records, std::array{std::string(view_of(members))},
                      Array<std::uint32_t>(rows_of(records), 0));
}

}  // namespace

FileHead read_head(const InputBytes& bytes, const ReadOptions& options, const std::optional<FileHead>& first) {
  const FileFormat& format = bytes.input().format;
  if (bytes.size() == 0) return {};
  if (format.is_columnar()) return ArrowModule::get().read_head(bytes);
  if (format.format == Format::jsonl) return read_jsonl_head(bytes, options);
  if (format.format == Format::libsvm) return read_libsvm_head(bytes, options);
  return first && !first->dialect.separator.empty() ? follow_csv(bytes, format.format, options, *first)
                                                    : sniff_csv(bytes, format.format, options);
}

ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece, std::span<const ColumnRead> reads) {
  std::vector<ColumnRead> own_reads;
  std::ranges::copy_if(reads, std::back_inserter(own_reads),
                       [&](const ColumnRead& read) { return !table.is_from_folders(read.column); });
  ParsedPiece parsed = read_own_columns(work, table, piece, own_reads);
  for (std::size_t i = 0, kept = 0; i < reads.size() && !parsed.report.fault; kept += reads[i++].kept ? 1 : 0) {
    if (!table.is_from_folders(reads[i].column)) continue;
    Evidence& evidence =
        *parsed.report.evidence.emplace(parsed.report.evidence.begin() + static_cast<std::ptrdiff_t>(i));
    const Buffer chunk = folder_column(table, table.files[piece.file], reads[i], parsed.report.rows, evidence);
    if (reads[i].kept) parsed.chunks.insert(parsed.chunks.begin() + static_cast<std::ptrdiff_t>(kept), chunk);
  }
  return parsed;
}

Buffer read_records(const Work& work, const Table& table, const Piece& piece, const RecordStyle& style) {
  const TableFile& file = table.files[piece.file];
  if (table.format.is_delimited() && must_rewrite(table, file))
    return rewrite_records(Records::read(work, table, piece, true), table, file, style);
  if (table.format.format != Format::jsonl) return Records::read_chunk(work, table, piece, style);
  if (table.options.columns.empty())
    return with_folder_members(table, file, Records::read_chunk(work, table, piece, style));
  Records records = Records::read(work, table, piece, false);
  Buffer rewritten = rewrite_jsonl_records(records, table, file, style);
  if (records.report.fault) fail_at(InputBytes(work, file.input), *records.report.fault);
  return rewritten;
}

}  // namespace cleave::core
