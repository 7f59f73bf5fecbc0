#include "io/text/line_format.h"

#include <deque>

#include "io/table/open_table.h"
#include "io/text/records_builder.h"

namespace cleave::core {

void LineFormat::for_each_row(const InputBytes& bytes, const FileHead& head, const RowVisitor& visit) const {
  Array<char> block;
  for (std::uint64_t offset = head.data_begin, size = 1 << 20; offset < bytes.size();) {
    block.clear();
    bytes.append(offset, size, block);
    const bool is_last = offset + block.size() == bytes.size();
    if (is_last) block.push_back('\n');
    const std::string_view text = view_of(block);
    const Marks marks = scan(text, head.dialect, false);
    // A CR at the end of the block may be half of a CRLF.
    const std::size_t count = marks.records() - (text.ends_with('\r') && marks.records() > 0 ? 1 : 0);
    for (std::size_t record = 0; record < count; ++record) {
      const std::size_t start = marks.start_of(text, record);
      if (is_blank(text.substr(start, marks.line_ends[record] - start), head.dialect)) continue;
      if (!visit(offset + start, std::min(offset + marks.end_of(text, record), bytes.size()))) return;
    }
    if (marks.open_quote && (is_last || marks.broken))
      fail_at(bytes, {offset + *marks.open_quote, open_quote_problem()});
    if (count == 0 && size > longest_record) fail_at(bytes, {offset, long_record_problem()});
    if (count == 0) size *= 2;
    offset += marks.start_of(text, count);
  }
}

const LineFormat& LineFormat::of(const Table& table) {
  CLEAVE_ASSERT(dynamic_cast<const LineFormat*>(table.format.format) != nullptr);
  return static_cast<const LineFormat&>(*table.format.format);
}

FileHead LineFormat::read_head(const InputBytes& bytes, const ReadOptions& options, const FileHead* first) const {
  FileHead head = read_text_head(bytes, options, first);
  if (std::uint64_t left = options.skip_first.value_or(0); left > 0) {
    for_each_row(bytes, head, [&](std::uint64_t /*start*/, std::uint64_t end) {
      head.data_begin = end;
      return --left > 0;
    });
  }
  if (const std::uint64_t count = options.skip_last.value_or(0); count > 0) {
    // Quotes can only be followed forwards, so the last rows are found from the top.
    std::deque<std::uint64_t> starts;
    for_each_row(bytes, head, [&](std::uint64_t start, std::uint64_t /*end*/) {
      starts.push_back(start);
      if (starts.size() > count) starts.pop_front();
      return true;
    });
    if (!starts.empty()) head.data_end = starts.front();
  }
  return head;
}

std::uint64_t LineFormat::size_of_pieces(const Table& table, std::uint64_t usual_size) {
  // The driver and every node keep track of each piece, so a very large table gets larger ones.
  constexpr std::uint64_t enough_pieces = 32768;
  constexpr std::uint64_t largest_usual_size = std::uint64_t{32} << 20;
  usual_size = std::max(usual_size, std::min(bytes_of(table) / enough_pieces, largest_usual_size));
  // A piece reads on to the end of its last record, so long records call for long pieces.
  const std::uint64_t fitting =
      std::clamp(16 * table.head.record_size, usual_size, std::max(usual_size, frame_chunk_size));
  return table.options.chunk_size > 0 ? table.options.chunk_size : fitting;
}

void LineFormat::cut_into_pieces(Job& /*job*/, Table& table, std::uint64_t usual_size) const {
  const std::uint64_t size = size_of_pieces(table, usual_size);
  for (std::uint32_t index = 0; index < table.files.size(); ++index) {
    const TableFile& file = table.files[index];
    for (std::uint64_t begin = file.data_begin; begin < file.data_end; begin += size)
      table.pieces.push_back({index, begin, std::min(begin + size, file.data_end), begin == file.data_begin});
  }
}

ParsedPiece LineFormat::read_columns(const Work& work, const Table& table, const Piece& piece,
                                     std::span<const ColumnRead> reads) const {
  const TableFile& file = table.files[piece.file];
  const bool with_fields = !reads.empty() && !file.dialect.separator.empty();
  const Array<std::uint32_t> kept = piece.kept.empty() ? Array<std::uint32_t>() : piece.kept_rows();
  if (with_fields && !kept.empty() && 4 * kept.size() < piece.rows && piece.record_ends != RecordEnds::unknown) {
    Records few = Records::read_some(work, table, piece, kept);
    Block chunks = parse(few, table, file, reads);
    // A fault needs its line, which the whole piece tells.
    if (!few.report.fault) return {std::move(few.report), std::move(chunks)};
  }
  Records records = read_rows(work, table, piece, with_fields);
  if (!piece.kept.empty()) records.keep(kept);
  Block chunks = records.report.fault ? Block() : parse(records, table, file, reads);
  return {std::move(records.report), std::move(chunks)};
}

Buffer LineFormat::add_cells(const Table& /*table*/, const Buffer& records, std::span<const std::string> cells,
                             std::span<const std::uint32_t> choices) const {
  return splice_cells(records, choices, [&](std::string_view record, std::uint32_t choice) {
    return std::pair(record.size() - (record.ends_with("\r\n") ? 2 : 1), std::string_view(cells[choice]));
  });
}

}  // namespace cleave::core
