// What reading a piece takes in every format: columns from folder names and from paths, and `--type` on typed columns.

#include "base/assert.h"
#include "base/text.h"
#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "io/image/image_columns.h"
#include "io/table/member_columns.h"
#include "io/text/column_parser.h"

namespace cleave::core {
namespace {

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
  const Field& field = *table.declared_field(read.column);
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

/// A member's type may be known without its values.
bool needs_parent(const Table& table, const ColumnRead& read) {
  const MemberColumn* member = table.member(read.column);
  return member != nullptr && (read.kept || !member->is_declared || !table.is_typed(read.column));
}

/// The place of a member's parent among the chunks of `reads`. It adds a read where none will do.
std::size_t place_of_parent(const Table& table, const ColumnRead& member, std::vector<ColumnRead>& reads) {
  const std::uint32_t parent = table.member(member.column)->parent;
  std::size_t place = 0;
  for (const ColumnRead& read : reads) {
    if (read.kept && read.column == parent && (read.as_spelled || table.is_typed(parent))) return place;
    place += read.kept ? 1 : 0;
  }
  reads.push_back({.column = parent, .as_spelled = true});
  return place;
}

Buffer path_column(const Table& table, const TableFile& file, const ColumnRead& read, const Buffer& parent,
                   Evidence& evidence) {
  Buffer chunk = member_chunk(table, file, read, parent, evidence);
  const bool is_forced = table.declared_field(read.column) != nullptr && !table.is_typed(read.column);
  return is_forced ? retyped_column(table, file, read, chunk, evidence) : chunk;
}

}  // namespace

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
  return parser.encoded(false);
}

Array<std::uint32_t> Piece::kept_rows() const {
  Array<std::uint32_t> marks = decode_ids(kept);
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < marks.size(); ++row) {
    const std::uint32_t mark = marks[row];
    marks[count] = row;
    count += mark;
  }
  marks.resize(count);
  return marks;
}

Buffer Piece::filtered(Buffer chunk) const { return kept.empty() ? std::move(chunk) : take(chunk, kept_rows()); }

ParsedPiece read_typed_columns(const Table& table, const Piece& piece, std::span<const ColumnRead> reads,
                               const TypedReader& read_chunks) {
  const auto is_needed = [&](const ColumnRead& read) { return read.kept || !table.is_typed(read.column); };
  std::vector<std::uint32_t> columns;
  for (const ColumnRead& read : reads) {
    if (is_needed(read)) columns.push_back(read.column);
  }
  ParsedPiece parsed;
  Block chunks = read_chunks(columns, parsed.report);
  CLEAVE_ASSERT(chunks.size() == columns.size());
  if (!piece.kept.empty()) {
    if (parsed.report.rows != piece.rows) fail_changed(table.files[piece.file].input);
    const Array<std::uint32_t> rows = piece.kept_rows();
    for (Buffer& chunk : chunks) chunk = take(chunk, rows);
    parsed.report.rows = rows.size();
  }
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

ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece, std::span<const ColumnRead> reads) {
  const auto is_own = [&](const ColumnRead& read) {
    return !table.is_from_folders(read.column) && table.member(read.column) == nullptr;
  };
  std::vector<ColumnRead> own_reads;
  std::ranges::copy_if(reads, std::back_inserter(own_reads), is_own);
  for (const ColumnRead& read : reads) {
    if (needs_parent(table, read)) place_of_parent(table, read, own_reads);
  }
  ParsedPiece parsed = table.format->read_columns(work, table, piece, own_reads);
  if (parsed.report.fault) return parsed;
  CLEAVE_ASSERT(parsed.report.evidence.size() == own_reads.size());

  const TableFile& file = table.files[piece.file];
  const Block own_chunks = std::exchange(parsed.chunks, {});
  const std::vector<Evidence> own_evidence = std::exchange(parsed.report.evidence, {});
  auto next_chunk = own_chunks.begin();
  auto next_evidence = own_evidence.begin();
  for (const ColumnRead& read : reads) {
    Evidence& evidence = parsed.report.evidence.emplace_back();
    Buffer chunk;
    if (is_own(read)) {
      evidence = *next_evidence++;
      if (read.kept) chunk = *next_chunk++;
    } else if (table.is_from_folders(read.column)) {
      chunk = folder_column(table, file, read, parsed.report.rows, evidence);
    } else if (needs_parent(table, read)) {
      chunk = path_column(table, file, read, own_chunks[place_of_parent(table, read, own_reads)], evidence);
    }
    if (read.kept) parsed.chunks.push_back(std::move(chunk));
  }
  hash_image_columns(work, table, piece, reads, parsed);
  return parsed;
}

}  // namespace cleave::core
