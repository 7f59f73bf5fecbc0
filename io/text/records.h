#pragma once

#include "io/table/table.h"
#include "io/text/scanner.h"

namespace cleave::core {

/// The rows of one piece of a text file, without its blank and rejected records.
struct Records {
  /// Bad input ends up in `report.fault`. A piece that was scanned before must come out the same, or this throws.
  static Records read(const Work& work, const Table& table, const Piece& piece, bool with_fields);
  /// Some rows of a scanned piece whose `record_ends` are known, with their fields. The other rows are not looked at,
  /// so offsets into the file are lost.
  static Records read_some(const Work& work, const Table& table, const Piece& piece,
                           std::span<const std::uint32_t> rows);
  /// A scanned piece as a chunk of plain texts. Where nothing is left out, its bytes are not copied again.
  static Buffer read_chunk(const Work& work, const Table& table, const Piece& piece, bool plain_line_ends);

  /// Forgets all other rows. These ascend.
  void keep(std::span<const std::uint32_t> rows);
  std::size_t rows() const { return starts.size(); }
  std::string_view without_line_end(std::size_t row) const {
    return text.substr(starts[row], marks.line_ends[row] - starts[row]);
  }
  std::string_view line_end(std::size_t row, bool plain_line_ends) const;
  void fail_on(std::size_t row, std::string problem) {
    report.fault = {report.begin + starts[row], std::move(problem)};
  }

  PieceReport report;
  /// Room for a chunk's header, then the bytes that were read.
  Array<char> bytes;
  /// From the first record on.
  std::string_view text;
  /// Where each row starts. The marks' line ends and counts are also one for each row.
  Array<std::uint32_t> starts;
  Marks marks;
  std::shared_ptr<Budget> budget;

 private:
  Buffer into_chunk(bool plain_line_ends) &&;
};

std::string open_quote_problem();
std::string long_record_problem();

}  // namespace cleave::core
