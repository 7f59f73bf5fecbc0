#pragma once

#include "io/output/writer.h"
#include "io/text/records.h"

namespace cleave::core {

/// Prints the rows of one chunk.
class RowPrinter {
 public:
  virtual ~RowPrinter() = default;
  /// Appends the row, with its line end unless a Framing separates the rows. Returns false if it would read back as a
  /// blank line.
  virtual bool print(std::size_t row, Array<char>& out) = 0;
};

/// Which lines are rows, in a dialect without a separator. Belongs to one thread.
struct LineRules {
  std::optional<char> comment_mark{};
  /// Returns what is wrong with a line.
  std::function<std::optional<std::string>(std::string_view line)> check{};
  /// A line with this first and last character, and of at most this length, is a row without that check.
  char opening = 0;
  char closing = 0;
  std::size_t longest_unchecked = 0;
};

/// What stands around the records of a file, below its header.
struct Framing {
  std::string opening{};
  std::string separator{};
  std::string closing{};
  /// The whole of a file without records.
  std::string empty{};
};

/// A text format whose records end at line ends. It gets parallel reading, copying of records and compression from
/// here, and supplies its head, its cells and a printer.
class LineFormat : public TableFormat, public RecordCopier {
 public:
  using TableFormat::TableFormat;
  static const LineFormat& of(const Table& table);
  static std::uint64_t size_of_pieces(const Table& table, std::uint64_t usual_size);

  FileHead read_head(const InputBytes& bytes, const ReadOptions& options, const FileHead* first) const final;
  void cut_into_pieces(Job& job, Table& table, std::uint64_t usual_size) const final;
  ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                           std::span<const ColumnRead> reads) const final;
  const RecordCopier* copier() const final { return this; }
  std::unique_ptr<FormatWriter> make_writer(const WritePlan& plan, std::size_t files) const final;

  bool is_usual(const Table& table) const override { return table.format.format == this; }
  std::string header_of(const Table& table, bool usual,
                        const std::optional<std::string>& /*new_column*/) const override {
    return usual ? "" : table.head.preamble;
  }
  Buffer read_records(const Work& work, const Table& table, const Piece& piece, bool plain_line_ends) const override {
    return Records::read_chunk(work, table, piece, plain_line_ends);
  }
  Buffer add_cells(const Table& table, const Buffer& records, std::span<const std::string> cells,
                   std::span<const std::uint32_t> choices) const override;

  /// Like read_head(), but before `--skip-first` and `--skip-last`.
  virtual FileHead read_text_head(const InputBytes& bytes, const ReadOptions& options, const FileHead* first) const = 0;
  /// Leaves the columns' evidence, or a fault, in the records' report.
  virtual Block parse(Records& records, const Table& table, const TableFile& file,
                      std::span<const ColumnRead> reads) const = 0;
  /// The plan and the columns must outlive the printer.
  virtual std::unique_ptr<RowPrinter> make_printer(const WritePlan& plan, const Block& columns) const = 0;

  /// Null if copied records are written as they are. Otherwise like make_printer(), for a chunk of records.
  virtual std::unique_ptr<RowPrinter> make_record_printer(const WritePlan& /*plan*/, const Buffer& /*records*/) const {
    return nullptr;
  }
  virtual Framing framing(const WritePlan& /*plan*/) const { return {}; }

  /// These two find the records, and are overridden for files whose records are not lines.
  virtual Records read_rows(const Work& work, const Table& table, const Piece& piece, bool with_fields) const {
    return Records::read(work, table, piece, with_fields);
  }
  /// Calls `visit` with where each row starts and where the next may, until it returns false.
  using RowVisitor = std::function<bool(std::uint64_t start, std::uint64_t end)>;
  virtual void for_each_row(const InputBytes& bytes, const FileHead& head, const RowVisitor& visit) const;

  /// Unless `thorough`, the rules may leave faults to parse().
  virtual LineRules line_rules(bool /*thorough*/) const { return {}; }
};

}  // namespace cleave::core
