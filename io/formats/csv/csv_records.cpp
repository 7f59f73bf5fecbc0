// Records whose columns are added, dropped or reordered.

#include <ranges>

#include "base/text.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "io/formats/csv/csv.h"
#include "io/text/records_builder.h"

namespace cleave::core {
namespace {

/// Dotted paths come last, and are no part of a record.
std::size_t count_written(const Table& table) { return table.names().size() - table.members.size(); }

bool selects_all(const Table& table) {
  return std::ranges::equal(table.selected, std::views::iota(std::size_t{0}, count_written(table))) &&
         std::ranges::count(table.origins, ColumnOrigin::folder) == 0;
}

/// Runs of spaces count as one separator, so an empty field would vanish.
[[noreturn]] void fail_on_empty_cell(const Table& table, std::uint32_t column) {
  fail("column ", quote(table.names()[column]), " has an empty cell, which cannot be written between spaces; add ",
       option("to", "csv"));
}

/// Whether a separator after the text would be found too early, as "::" is after "x:".
bool runs_into_separator(std::string_view text, std::string_view separator) {
  for (std::size_t shared = 1; shared < separator.size(); ++shared) {
    if (text.ends_with(separator.substr(0, shared)) && separator.starts_with(separator.substr(shared))) return true;
  }
  return false;
}

void check_end_of_field(std::string_view field, const Dialect& dialect) {
  if (runs_into_separator(field, dialect.separator)) {
    fail(quote(field), " cannot be written before the separator ", quote(dialect.separator), "; add ",
         option("to", "csv"));
  }
}

Buffer read_selected_fields(const Work& work, const Table& table, const Piece& piece, bool plain_line_ends) {
  const TableFile& file = table.files[piece.file];
  const Dialect& dialect = table.head.dialect;
  const bool foreign = file.dialect.separator != dialect.separator;
  if (selects_all(table) && std::ranges::is_sorted(file.order) && file.fields == count_written(table) && !foreign &&
      file.dialect.spaced == dialect.spaced)
    return Records::read_chunk(work, table, piece, plain_line_ends);
  Records records = Records::read(work, table, piece, true);
  list_separators(records.marks);
  RecordsBuilder draft(records.bytes.size());
  Array<char>& bytes = draft.bytes;
  // A row that is filtered out stays empty, since its cells are no reason to fail.
  const Array<std::uint32_t> is_kept = piece.kept.empty() ? Array<std::uint32_t>() : decode_ids(piece.kept);
  for (std::size_t row = 0; row < records.rows(); ++row) {
    if (row < is_kept.size() && is_kept[row] == 0) {
      draft.end_record("\n");
      continue;
    }
    for (const std::uint32_t& column : table.selected) {
      const std::size_t start = bytes.size();
      std::string_view field;
      if (table.is_from_folders(column)) {
        if (const auto& text = file.folder_value(table.names()[column])) append_field(*text, dialect, bytes);
      } else {
        find_fields(records, file, file.field_of(column), row, false, {&field, 1});
      }
      if (foreign && !(dialect.quotes && field.starts_with('"')) &&
          field.find(dialect.separator) != std::string_view::npos) {
        append_field(field, dialect, bytes);
      } else {
        bytes.append(field);
      }
      if (bytes.size() == start && dialect.by_spaces() && table.selected.size() > 1) fail_on_empty_cell(table, column);
      if (&column == &table.selected.back()) break;
      check_end_of_field(view_of(bytes).substr(start), dialect);
      append_separator(dialect, bytes);
    }
    draft.end_record(records.line_end(row, plain_line_ends));
  }
  return std::move(draft).finish();
}

/// With one column a record may be empty, and its LF would join a CR that comes to stand before it. So only one of the
/// two is left: the kind that the header has.
Buffer keep_line_ends_apart(Buffer chunk, bool keeps_cr) {
  const ChunkView records(chunk);
  if (std::memchr(records.text_bytes, keeps_cr ? '\n' : '\r', records.header.text_bytes) == nullptr) return chunk;
  // The chunk is copied at the first change, since most that get here only have CRLFs.
  Array<char> changed;
  for (std::size_t row = 0; row < records.header.rows; ++row) {
    const std::string_view record = records.text(row);
    if (keeps_cr ? record != "\n" : !record.ends_with('\r')) continue;
    if (changed.empty()) changed.append(chunk.view());
    changed[&record.back() - chunk.data()] = keeps_cr ? '\r' : '\n';
  }
  return changed.empty() ? std::move(chunk) : Buffer(std::move(changed));
}

}  // namespace

void append_separator(const Dialect& dialect, Array<char>& out) {
  out.append(dialect.separator);
  if (dialect.spaced) out.push_back(' ');
}

void append_field(std::string_view text, const Dialect& dialect, Array<char>& out) {
  const char separator = dialect.separator[0];
  bool plain = !text.empty() && text.front() != ' ' && text.front() != '\t';
  for (const char letter : text) plain &= (letter != separator) & (letter != '"') & (letter != '\n') & (letter != '\r');
  if (!plain && !dialect.quotes &&
      (text.find(dialect.separator) != std::string_view::npos ||
       text.find_first_of("\r\n") != std::string_view::npos)) {
    fail(quote(text), " would need quotes, which ", flag("no-quotes"), " rules out; add ", option("to", "csv"));
  }
  if (plain || !dialect.quotes) return out.append(text);
  out.push_back('"');
  for (std::size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    out.append(text.substr(0, quote + 1));
    out.push_back('"');
    text.remove_prefix(quote + 1);
  }
  out.append(text);
  out.push_back('"');
}

Buffer read_csv_records(const Work& work, const Table& table, const Piece& piece, bool plain_line_ends) {
  Buffer chunk = read_selected_fields(work, table, piece, plain_line_ends);
  if (table.selected.size() > 1 || plain_line_ends) return chunk;
  return keep_line_ends_apart(std::move(chunk), table.head.dialect.line_end == "\r");
}

void check_room_after(std::string_view record, const Dialect& dialect) {
  if (!runs_into_separator(record, dialect.separator)) return;
  const Buffer line = Buffer::copy_of(cat(record, "\n"));
  const Marks marks = scan_plainly(line.view(), dialect);
  check_end_of_field(field_of(line.view(), dialect, marks, 0, marks.fields_in(0) - 1), dialect);
}

void check_room_for_cell(const Table& table, const Buffer& records) {
  const Dialect& dialect = table.head.dialect;
  const bool may_be_empty = dialect.by_spaces() && table.selected.size() == 1;
  if (!may_be_empty && dialect.separator.size() == 1) return;
  const ChunkView view(records);
  for (std::size_t row = 0; row < view.header.rows; ++row) {
    std::string_view record = view.text(row);
    record.remove_suffix(record.ends_with("\r\n") ? 2 : 1);
    if (may_be_empty && record.find_first_not_of(' ') == std::string_view::npos)
      fail_on_empty_cell(table, table.selected.front());
    check_room_after(record, dialect);
  }
}

std::string rewrite_header(const Table& table) {
  const FileHead& head = table.head;
  const Buffer text = Buffer::copy_of(head.header);
  const Marks marks = scan_plainly(text.view(), head.dialect);
  if (marks.records() > 0 && selects_all(table)) return head.header.substr(0, marks.line_ends[0]);
  const auto spelled = [&](std::uint32_t column) { return field_of(text.view(), head.dialect, marks, 0, column); };
  const std::size_t fields = marks.records() > 0 ? marks.fields_in(0) : 0;
  // Readers would skip a blank header, and take the first row for it.
  const bool is_unnamed = std::ranges::all_of(
      table.selected, [&](std::uint32_t column) { return column < fields && is_blank(spelled(column), head.dialect); });
  Array<char> header;
  for (const std::uint32_t& column : table.selected) {
    const std::size_t start = header.size();
    if (column < fields && !is_unnamed) {
      header.append(spelled(column));
    } else {
      append_field(head.names[column], head.dialect, header);
    }
    if (&column == &table.selected.back()) break;
    check_end_of_field(view_of(header).substr(start), head.dialect);
    append_separator(head.dialect, header);
  }
  return {header.begin(), header.end()};
}

}  // namespace cleave::core
