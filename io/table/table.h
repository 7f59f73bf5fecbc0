#pragma once

// Files seen as one table, and the reading of one piece of it. scan.h drives these over a whole table.

#include <map>

#include "base/buffer.h"
#include "base/message.h"
#include "io/input/input.h"
#include "io/table/hive.h"
#include "io/table/read_options.h"
#include "io/text/cell.h"
#include "io/text/dialect.h"

namespace cleave::core {

inline constexpr std::uint64_t frame_chunk_size = std::uint64_t{4} << 20;

/// Rows that a binary file stores together, and that can only be read together.
struct RowGroup {
  std::uint32_t number = 0;
  std::optional<std::uint64_t> rows{};
  /// About what it takes when it is decoded.
  std::uint64_t bytes = 0;
  /// A group that is too large is cut into several. They are ranges of its rows where the format can read those, and
  /// otherwise in the job's spill, each with a chunk for each column.
  std::optional<std::uint64_t> first_row{};
  std::optional<Spill::Stored> stored{};
  CLEAVE_SERIALIZABLE;
};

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
  std::uint64_t header_begin = 0;
  /// The rows lie between these offsets.
  std::uint64_t data_begin = 0;
  std::uint64_t data_end = UINT64_MAX;
  /// The longest record near the top.
  std::uint64_t record_size = 0;
  std::vector<std::string> notes{};
  /// Each with the line that it is about.
  std::vector<std::pair<std::uint64_t, std::string>> warnings{};
  /// The dotted paths among the named columns that the file has.
  std::vector<std::string> paths{};

  /// Only a typed format has one.
  Schema schema{};
  /// What the format wants to find again in frames and parts of this file; see format_of_notes().
  std::string format_notes{};
  std::vector<RowGroup> groups{};
  /// What the format must know again when it reads a piece of this file.
  std::string reader_notes{};

  CLEAVE_SERIALIZABLE;
};

struct TableFile {
  Input input{};
  Dialect dialect{};
  std::uint64_t data_begin = 0;
  std::uint64_t data_end = 0;
  std::uint32_t fields = 0;
  /// The field of each of the table's columns; empty where they are in order.
  std::vector<std::uint32_t> order{};
  std::vector<FolderValue> folder_values{};
  std::vector<RowGroup> groups{};
  std::string reader_notes{};
  std::uint64_t rows = 0;

  static constexpr std::uint32_t absent = UINT32_MAX;
  std::uint32_t field_of(std::uint32_t column) const { return order.empty() ? column : order[column]; }
  bool has(std::uint32_t column) const { return field_of(column) != absent; }
  /// Null where no folder above it names the column.
  const std::optional<std::string>& folder_value(const std::string& column) const;
  CLEAVE_SERIALIZABLE;
};

/// The unit of parallel reading: the records of a file that start in [begin, end), counted in bytes or in groups.
struct Piece {
  std::uint32_t file = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// A record is known to start at `begin`; otherwise the first one must be guessed.
  bool exact = false;
  /// Known once it has been scanned, when `end` is exact too.
  std::optional<std::uint64_t> rows{};
  /// Unknown unless the scan found that every record in it is a row.
  RecordEnds record_ends = RecordEnds::unknown;
  /// If `--where` leaves some of its rows out: a chunk with 0 for those and 1 for the others. Whatever reads the piece
  /// drops them before it parses any cell, so that they have no say in the types.
  Buffer kept{};

  Array<std::uint32_t> kept_rows() const;
  /// Takes those rows from a chunk of all.
  Buffer filtered(Buffer chunk) const;
};

/// Bad input at an offset. A piece whose start was guessed wrong sees faults that are none, so they are thrown later.
struct Fault {
  std::uint64_t offset = 0;
  std::string problem;
};

/// The XXH3 of one block of a file; see input_checksum.h.
struct BlockHash {
  std::uint64_t number = 0;
  std::uint64_t hash = 0;
};

struct PieceReport {
  /// Where the piece's first record starts and its last one ends. `begin` is `unsure` if no start was found.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t rows = 0;
  std::uint64_t empty_lines = 0;
  std::uint64_t bare_rows = 0;
  std::uint64_t bad_rows = 0;
  RecordEnds record_ends = RecordEnds::unknown;
  /// The records that `--skip-bad-rows` left out.
  Buffer rejected{};
  std::optional<Fault> fault{};
  /// For each column read.
  std::vector<Evidence> evidence{};
  /// With Table::takes_checksums, a format that reads all bytes anyway hashes them.
  std::vector<BlockHash> block_hashes{};

  static constexpr std::uint64_t unsure = UINT64_MAX;
  CLEAVE_SERIALIZABLE;
};

/// A piece that was checked and counted before the scan; see early_scan.h.
struct EarlyPiece {
  /// As the piece was cut. The report tells where its records end.
  std::uint64_t end = 0;
  PieceReport report{};
};

/// A column is one of the files' own, the value of folders such as `year=2024`, or a dotted path into a nested value.
/// One that is `costly` to read is, like a path, selected only by name.
enum class ColumnOrigin : std::uint8_t { file, folder, path, costly };

/// A dotted path into another column, which holds structs, maps or JSON text; see member_columns.h.
struct MemberColumn {
  std::uint32_t column = 0;
  std::uint32_t parent = 0;
  /// What follows the parent's name and a dot.
  std::string path{};
  /// Its declared type. A member of JSON text has none.
  std::optional<Field> field{};
  /// The parent's type has it. Otherwise only the rows can tell whether it exists.
  bool is_declared = false;
};

struct Table {
  FileFormat format{};
  ReadOptions options{};
  /// That of the first file that holds anything, with unique names.
  FileHead head{};
  std::vector<ColumnOrigin> origins{};
  std::vector<std::optional<Type>> forced_types{};
  /// The columns of `--columns`, or all.
  std::vector<std::uint32_t> selected{};
  std::vector<TableFile> files{};
  /// After a scan, one for each chunk.
  std::vector<Piece> pieces{};
  /// The nodes that can read it.
  std::vector<NodeId> nodes{};

  /// The label of the first file that holds anything.
  std::string leading_label{};
  bool has_all_names = false;
  /// Its scan is to give each input its `content`.
  bool takes_checksums = false;
  /// The paths that the format does not read itself.
  std::vector<MemberColumn> members{};
  /// The columns of a text format that can be read as structs and lists, once all rows have been looked at for that.
  std::optional<std::map<std::uint32_t, Field>> nested_fields{};
  /// If its `files` only stand for what was read: the files and folders that output must never replace.
  std::vector<std::string> sources{};
  /// They stand for the first of its pieces, if it is cut alike. Only the driver has them.
  std::vector<EarlyPiece> early_pieces{};

  const std::vector<std::string>& names() const { return head.names; }
  void add_column(const std::string& name, ColumnOrigin origin) {
    head.names.push_back(name);
    origins.push_back(origin);
  }
  bool is_from_folders(std::uint32_t column) const { return origins[column] == ColumnOrigin::folder; }
  /// Null unless the column is among the `members`.
  const MemberColumn* member(std::uint32_t column) const;
  /// What the files declare of a column, or null.
  const Field* declared_field(std::uint32_t column) const;
  /// Its type is the one that the files declare.
  bool is_typed(std::uint32_t column) const;
  CellRules rules_for(std::uint32_t column, const TableFile& file) const {
    return {forced_types[column], options.decimal_comma || file.dialect.has_decimal_comma(), options.date_format};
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
  /// It has its type from Table::nested_fields, if it is there. Keys never do, so that no split depends on it.
  bool may_nest = false;
  /// If the column holds images, each cell is replaced by its hashes; see io/image/image_columns.h.
  bool hashes_images = false;

  CLEAVE_SERIALIZABLE;
};

struct ParsedPiece {
  PieceReport report;
  /// One for each column that is kept.
  Block chunks;
};

/// Reads columns of any origin.
ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece, std::span<const ColumnRead> reads);
/// For a typed format's read_columns(). `read` gives columns in the table's types, and this applies `--type` to them.
using TypedReader = std::function<Block(std::span<const std::uint32_t> columns, PieceReport& report)>;
ParsedPiece read_typed_columns(const Table& table, const Piece& piece, std::span<const ColumnRead> reads,
                               const TypedReader& read_chunks);

/// Null unless the column is read as structs and lists.
const Field* nested_field(const Table& table, const ColumnRead& read);
/// A column with the type that the evidence in `read` gives it.
Field field_of(const Table& table, const ColumnRead& read);
/// The number of the line that holds an offset, from 1. It reads the file up to there.
std::uint64_t line_at(const InputBytes& bytes, std::uint64_t offset);
/// Throws "FILE, line N: problem".
[[noreturn]] void fail_at(const InputBytes& bytes, const Fault& fault);

}  // namespace cleave::core
