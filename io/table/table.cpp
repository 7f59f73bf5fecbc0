#include "io/table/table.h"

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {

const std::optional<std::string>& TableFile::folder_value(const std::string& column) const {
  static const std::optional<std::string> null;
  const auto found = std::ranges::find(folder_values, column, &FolderValue::column);
  return found == folder_values.end() ? null : found->text;
}

const std::string* ReadOptions::format_option(std::string_view name) const {
  const auto found = std::ranges::find_if(format_options, [name](const auto& given) { return given.first == name; });
  return found == format_options.end() ? nullptr : &found->second;
}

const MemberColumn* Table::member(std::uint32_t column) const {
  const auto found = std::ranges::find(members, column, &MemberColumn::column);
  return found == members.end() ? nullptr : &*found;
}

const Field* Table::declared_field(std::uint32_t column) const {
  if (column < head.schema.size()) return &head.schema[column];
  const MemberColumn* own = member(column);
  return own != nullptr && own->field ? &*own->field : nullptr;
}

bool Table::is_typed(std::uint32_t column) const {
  const Field* field = declared_field(column);
  return field != nullptr && forced_types[column].value_or(field->type.kind) == field->type.kind;
}

const Field* nested_field(const Table& table, const ColumnRead& read) {
  if (!read.may_nest || !table.nested_fields || table.forced_types[read.column]) return nullptr;
  const auto found = table.nested_fields->find(read.column);
  return found == table.nested_fields->end() ? nullptr : &found->second;
}

Field field_of(const Table& table, const ColumnRead& read) {
  CLEAVE_ASSERT(read.column < table.forced_types.size());
  if (read.hashes_images && read.evidence.has(Evidence::image)) return {table.names()[read.column], {Type::binary}};
  if (table.is_typed(read.column)) return *table.declared_field(read.column);
  if (const Field* nested = nested_field(table, read)) return *nested;
  return {table.names()[read.column],
          read.as_spelled ? DataType{} : Reading::of(read.evidence, table.forced_types[read.column]).type};
}

std::uint64_t line_at(const InputBytes& bytes, std::uint64_t offset) {
  std::uint64_t line = 1;
  char previous = 0;
  Array<char> block;
  for (std::uint64_t at = 0; at < std::min(offset, bytes.size()); at += block.size()) {
    block.clear();
    bytes.append(at, std::min<std::uint64_t>(Input::spool_block, offset - at), block);
    for (const char letter : block) {
      line += letter == '\r' || (letter == '\n' && previous != '\r') ? 1 : 0;
      previous = letter;
    }
  }
  return line;
}

void fail_at(const InputBytes& bytes, const Fault& fault) {
  // Where records need no line ends, the whole file may be one line.
  const std::string byte = bytes.input().format->record_closer != 0 ? cat(", byte ", fault.offset + 1) : "";
  if (bytes.input().format->is_binary)
    fail(printable(bytes.input().name), ", byte ", with_commas(fault.offset), ": ", fault.problem);
  fail(printable(bytes.input().name), ", line ", line_at(bytes, fault.offset), byte, ": ", fault.problem);
}

CLEAVE_SERIALIZE(Table, format, options, head, origins, forced_types, selected, files, pieces, nodes, has_all_names,
                 takes_checksums, members, nested_fields, sources)
CLEAVE_SERIALIZE(TableFile, input, dialect, data_begin, data_end, fields, order, folder_values, groups, reader_notes,
                 rows)
CLEAVE_SERIALIZE(RowGroup, number, rows, bytes, first_row, stored)

CLEAVE_SERIALIZE(FileHead, names, dialect, preamble, header, header_is_certain, header_begin, data_begin, data_end,
                 record_size, notes, warnings, paths, schema, format_notes, groups, reader_notes)

CLEAVE_SERIALIZE(PieceReport, begin, end, rows, empty_lines, bare_rows, bad_rows, record_ends, rejected, fault,
                 evidence, block_hashes)

CLEAVE_SERIALIZE(ColumnRead, column, as_spelled, shown, kept, evidence, may_nest, hashes_images)

CLEAVE_SERIALIZE(ReadOptions, format, separator, header, quotes, skip, nulls, types, date_format, encoding, columns,
                 skip_bad_rows, keep_blank_rows, decimal_comma, chunk_size, upload, named_columns, enough_lines,
                 is_lenient, skip_first, skip_last, where, format_options, image_columns)

}  // namespace cleave::core
