#include "io/table.h"

#include <algorithm>

#include "base/serialize.h"
#include "base/text.h"
#include "io/csv/csv_columns.h"
#include "io/csv/csv_records.h"
#include "io/csv/sniff.h"
#include "io/text/records.h"

namespace cleave::core {

FileHead read_head(const InputBytes& bytes, const FileFormat& format, const ReadOptions& options) {
  return sniff_csv(bytes, format.format, options);
}

ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                         std::span<const ColumnRead> columns) {
  Records records = Records::read(work, table, piece, !columns.empty());
  Block chunks = records.report.fault ? Block() : parse_csv_columns(records, table, table.files[piece.file], columns);
  return {std::move(records.report), std::move(chunks)};
}

Buffer read_records(const Work& work, const Table& table, const Piece& piece, const RecordStyle& style) {
  const TableFile& file = table.files[piece.file];
  if (!must_rewrite(table, file)) return Records::read(work, table, piece, false).into_chunk(style);
  return rewrite_records(Records::read(work, table, piece, true), table, file, style);
}

DataType type_of(const Table& table, const ColumnRead& read) {
  return read.as_spelled ? DataType{} : Reading::of(read.evidence, table.forced_types[read.column]).type;
}

void fail_at(const InputBytes& bytes, const Fault& fault) {
  std::uint64_t line = 1;
  char previous = 0;
  Array<char> block;
  for (std::uint64_t at = 0; at < std::min(fault.offset, bytes.size()); at += block.size()) {
    block.clear();
    bytes.append(at, std::min<std::uint64_t>(Input::spool_block, fault.offset - at), block);
    for (const char letter : block) {
      line += letter == '\r' || (letter == '\n' && previous != '\r') ? 1 : 0;
      previous = letter;
    }
  }
  fail(printable(bytes.input().name), ", line ", line, ": ", fault.problem);
}

CLEAVE_SERIALIZE(Table, format, options, head, forced_types, selected, files, pieces, nodes)

CLEAVE_SERIALIZE(FileHead, names, dialect, preamble, header, header_is_certain, data_begin, record_size, notes)

CLEAVE_SERIALIZE(PieceReport, begin, end, rows, empty_lines, bare_rows, bad_rows, rejected, fault, evidence)

CLEAVE_SERIALIZE(ColumnRead, column, as_spelled, shown, kept, evidence)

CLEAVE_SERIALIZE(ReadOptions, format, separator, header, quotes, skip, nulls, types, date_format, encoding, columns,
                 skip_bad_rows, keep_blank_rows, chunk_size, upload)

}  // namespace cleave::core
