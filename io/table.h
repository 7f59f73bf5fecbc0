#pragma once

// Files seen as one table, and the reading of one piece of it. scan.h drives these over a whole table.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/message.h"
#include "io/input.h"
#include "io/read_options.h"
#include "io/text/cell.h"
#include "io/text/dialect.h"

namespace cleave::core {

/// What stands above a file's rows.
struct FileHead {
  /// None if the file holds nothing.
  std::vector<std::string> names{};
  Dialect dialect{};
  /// The BOM and Excel's `sep=` line.
  std::string preamble{};
  /// The header's record with its line end, or nothing.
  std::string header{};
  /// The types of the rows below prove that the header is one.
  bool header_is_certain = false;
  std::uint64_t data_begin = 0;
  /// The longest record near the top.
  std::uint64_t record_size = 0;
  std::vector<std::string> notes{};

  CLEAVE_SERIALIZABLE;
};

struct TableFile {
  Input input{};
  Dialect dialect{};
  std::uint64_t data_begin = 0;
  std::uint32_t fields = 0;
  /// The field of each of the table's columns; empty where they are in order.
  std::vector<std::uint32_t> order{};
  std::uint64_t rows = 0;

  std::uint32_t field_of(std::uint32_t column) const { return order.empty() ? column : order[column]; }
  void serialize(auto& archive) { archive(input, dialect, data_begin, fields, order, rows); }
};

/// The records of a file that start in [begin, end).
struct Piece {
  std::uint32_t file = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// A record is known to start at `begin`; otherwise the first one must be guessed.
  bool exact = false;
  /// Known once it has been scanned, when `end` is exact too.
  std::optional<std::uint64_t> rows{};

  void serialize(auto& archive) { archive(file, begin, end, exact, rows); }
};

struct Table {
  FileFormat format{};
  ReadOptions options{};
  /// That of the first file that holds anything, with unique names.
  FileHead head{};
  std::vector<std::optional<Type>> forced_types{};
  /// The columns of `--columns`, or all.
  std::vector<std::uint32_t> selected{};
  std::vector<TableFile> files{};
  /// After a scan, one for each chunk.
  std::vector<Piece> pieces{};
  /// The nodes that can read it.
  std::vector<NodeId> nodes{};

  const std::vector<std::string>& names() const { return head.names; }
  CellRules rules_for(std::uint32_t column, const TableFile& file) const {
    return {forced_types[column], file.dialect.has_decimal_comma(), options.date_format};
  }
  CLEAVE_SERIALIZABLE;
};

/// A column to be read from a table.
struct ColumnRead {
  std::uint32_t column = 0;
  /// Each cell's text as the file has it, with no type.
  bool as_spelled = false;
  /// Its values become text that someone reads, so they must be UTF-8. Keys are only compared.
  bool shown = false;
  /// Otherwise only its type is wanted.
  bool kept = true;
  /// All that a scan of the table found.
  Evidence evidence{};

  CLEAVE_SERIALIZABLE;
};

/// Bad input at a byte of a file. It counts only once the piece's start is confirmed.
struct Fault {
  std::uint64_t offset = 0;
  std::string problem;

  void serialize(auto& archive) { archive(offset, problem); }
};

struct PieceReport {
  /// Where its first record starts and its last one ends. No piece starts at `unsure`.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t rows = 0;
  std::uint64_t empty_lines = 0;
  std::uint64_t bare_rows = 0;
  std::uint64_t bad_rows = 0;
  /// The records that `--skip-bad-rows` left out.
  Buffer rejected{};
  std::optional<Fault> fault{};
  /// For each column read.
  std::vector<Evidence> evidence{};

  static constexpr std::uint64_t unsure = UINT64_MAX;
  CLEAVE_SERIALIZABLE;
};

struct ParsedPiece {
  PieceReport report;
  /// One for each column that is kept.
  Block chunks;
};

/// How records are to be copied. Fields keep their bytes either way.
struct RecordStyle {
  /// Every record ends in LF.
  bool plain_line_ends = false;

  void serialize(auto& archive) { archive(plain_line_ends); }
};

FileHead read_head(const InputBytes& bytes, const FileFormat& format, const ReadOptions& options);
ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece, std::span<const ColumnRead> columns);
/// A scanned piece as a chunk of plain texts: the selected columns of each row, with a line end.
Buffer read_records(const Work& work, const Table& table, const Piece& piece, const RecordStyle& style);

/// The type that a column has with the evidence in `read`.
DataType type_of(const Table& table, const ColumnRead& read);
/// Throws "FILE, line N: problem".
[[noreturn]] void fail_at(const InputBytes& bytes, const Fault& fault);

}  // namespace cleave::core
