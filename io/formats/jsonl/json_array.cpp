#include "io/formats/jsonl/json_array.h"

#include "base/text.h"
#include "frame/chunk_format.h"
#include "io/formats/jsonl/array_scanner.h"
#include "io/formats/jsonl/jsonl.h"
#include "io/table/input_checksum.h"
#include "io/text/text_prefix.h"

namespace cleave::core {
namespace {

// The notes are this prefix, what follows the opening bracket, the mark, and what stands between two records.
constexpr std::string_view notes_prefix = "json:";
constexpr std::string_view notes_mark = "{}";

/// In an array, braces take the place of line feeds: each one in such a piece starts or ends a record.
constexpr RecordEnds all_braces = RecordEnds::all_feeds;

std::string layout_notes(std::string_view lead, std::string_view text, const ArrayElements& found) {
  constexpr std::size_t longest_gap = 32;
  const std::string gap = found.starts.size() > 1
                              ? std::string(text.substr(found.ends[0], found.starts[1] - found.ends[0]))
                              : cat(",", lead);
  if (std::max(lead.size(), gap.size()) > longest_gap) return cat(notes_prefix, "\n", notes_mark, ",\n");
  return cat(notes_prefix, lead, notes_mark, gap);
}

/// Reads a range of a file, and on until the last element that starts in it is complete.
class WindowReader {
 public:
  /// The window's first byte is the one before `begin`, unless an element is known to start there.
  WindowReader(const InputBytes& input, std::uint64_t begin, std::uint64_t end, bool is_exact, bool is_lenient)
      : input_(input),
        first_byte_(is_exact ? begin : begin - 1),
        window_{.limit = end - first_byte_, .is_exact = is_exact, .is_lenient = is_lenient} {}

  /// `spare` is room for what the bytes' owner will add.
  void read(std::uint64_t slack, std::size_t spare = 0) {
    bytes.reserve(sizeof(ChunkHeader) + window_.limit + slack + spare);
    bytes.resize(sizeof(ChunkHeader));
    input_.append(first_byte_, window_.limit + slack, bytes);
  }

  /// Gives a guess up, and finds nothing, if its last element runs on for more than `longest_guess`.
  ArrayElements scan(std::uint64_t longest_guess = 0) {
    while (true) {
      window_.text = text();
      window_.ends_file = first_byte_ + text().size() == input_.size();
      ArrayElements found = scan_json_array(window_);
      if (!found.needs_more) return found;
      const std::uint64_t overrun = text().size() - window_.limit;
      const std::uint64_t unfinished = text().size() - *found.begin - found.stop;
      if (!window_.is_exact && overrun > longest_guess) return {};
      if (unfinished > longest_record + longest_record / 1024) {
        found.problem = long_record_problem();
        return found;
      }
      const std::uint64_t more = std::max<std::uint64_t>(text().size(), 65536);
      input_.append(first_byte_ + text().size(), std::min(more, longest_record + longest_record / 512 - unfinished),
                    bytes);
    }
  }

  std::string_view text() const { return view_of(bytes).substr(sizeof(ChunkHeader)); }
  std::uint64_t first_byte() const { return first_byte_; }

  /// Room for a chunk's header, and then the text.
  Array<char> bytes;

 private:
  const InputBytes& input_;
  std::uint64_t first_byte_;
  ArrayWindow window_;
};

/// The records of a piece that the first pass found to be flat.
ArrayElements find_flat_elements(std::string_view text) {
  const Array<std::uint32_t> braces = find_all_brackets(text);
  ArrayElements found{.begin = 0, .stop = text.size()};
  // The last piece also has the array's own bracket.
  found.starts.resize(braces.size() / 2);
  found.ends.resize(braces.size() / 2);
  for (std::size_t row = 0; row < found.starts.size(); ++row) {
    found.starts[row] = braces[2 * row];
    found.ends[row] = braces[2 * row + 1] + 1;
  }
  return found;
}

/// Leaves out the records that are bad, and keeps their text in the report.
void set_bad_rows_aside(const Table& table, Records& records) {
  const LineRules rules = LineFormat::of(table).line_rules(true);
  Array<std::uint32_t> good;
  Array<char> rejected;
  for (std::uint32_t row = 0; row < records.rows(); ++row) {
    const std::string_view record = records.without_line_end(row);
    if (rules.check(record)) {
      rejected.append(record);
      rejected.push_back('\n');
    } else {
      good.push_back(row);
    }
  }
  records.report.bad_rows = records.rows() - good.size();
  if (!rejected.empty()) records.report.rejected = Buffer(std::move(rejected));
  records.keep(good);
}

Records find_rows(const Work& work, const Table& table, const Piece& piece) {
  const InputBytes input(work, table.files[piece.file].input);
  WindowReader reader(input, piece.begin, piece.end, piece.exact, table.options.skip_bad_rows);
  const std::uint64_t length = piece.end - piece.begin;
  // A record counts as complete once the first byte of the next is there.
  const std::uint64_t slack = piece.rows ? 1 : std::min(table.head.record_size * 5 / 4, length) + 512;
  reader.read(slack, 4 * piece.rows.value_or(0) + padding);
  Records records;
  records.budget = work.budget();
  PieceReport& report = records.report;
  if (table.takes_checksums && !piece.rows && !input.input().is_spooled) {
    report.block_hashes =
        hash_blocks_ending_in(input, piece.begin, reader.text().substr(piece.begin - reader.first_byte(), length));
  }
  ArrayElements found = piece.record_ends == all_braces ? find_flat_elements(reader.text().substr(0, length))
                                                        : reader.scan(frame_chunk_size + 4 * table.head.record_size);
  if (!found.begin) {
    // If a record does start here after all, the piece before this one will tell.
    report.begin = PieceReport::unsure;
    return records;
  }
  report.begin = reader.first_byte() + *found.begin;
  report.end = report.begin + found.stop;
  report.rows = found.starts.size();
  if (found.are_flat) report.record_ends = all_braces;
  if (!found.problem.empty()) report.fault = {report.end, std::move(found.problem)};
  records.text = reader.text().substr(*found.begin);
  char* text = reader.bytes.data() + sizeof(ChunkHeader) + *found.begin;
  for (const std::uint32_t end : found.ends) text[end] = '\n';
  records.bytes = std::move(reader.bytes);
  records.starts = std::move(found.starts);
  records.marks.line_ends = std::move(found.ends);
  records.marks.separators_before.resize(report.rows, 0);
  if (table.options.skip_bad_rows) set_bad_rows_aside(table, records);
  return records;
}

}  // namespace

bool starts_json_array(std::string_view start, std::uint64_t skipped_lines) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  for (; skipped_lines > 0 && !start.empty(); --skipped_lines) {
    start.remove_prefix(std::min(start.find_first_of("\r\n"), start.size() - 1));
    start.remove_prefix(start.starts_with("\r\n") ? 2 : 1);
  }
  start.remove_prefix(skip_json_space(start, 0));
  if (!start.starts_with('[')) return false;
  // Otherwise it is JSON Lines whose first record is bad.
  const std::size_t line_end = start.find_first_of("\r\n");
  return line_end == std::string_view::npos || !trim(start.substr(0, line_end)).ends_with(']') ||
         !start.substr(skip_json_space(start, line_end)).starts_with('{');
}

FileHead read_array_head(const InputBytes& bytes, const ReadOptions& options) {
  constexpr std::size_t sampled_bytes = 128 << 10;
  TextPrefix top(bytes, options);
  const auto next_token = [&top](std::size_t from) {
    while ((from = skip_json_space(top.text(), from)) == top.text().size() && top.read_more()) {
    }
    return from;
  };
  const std::size_t bracket = next_token(0);
  if (!top.text().substr(bracket).starts_with('[')) fail_changed(bytes.input());
  const std::size_t first = next_token(bracket + 1);
  if (first == top.text().size())
    fail_at(bytes, {top.offset() + bracket, top.is_whole() ? cut_off_problem() : long_record_problem()});
  FileHead head{.dialect = {"", false}, .data_begin = top.offset() + first};
  if (top.text()[first] == ']') {
    const std::size_t rest = next_token(first + 1);
    if (rest < top.text().size() || !top.is_whole()) fail_at(bytes, {top.offset() + rest, text_after_array_problem()});
    head.data_begin = bytes.size();
    return head;
  }

  const std::uint64_t end = std::min(head.data_begin + sampled_bytes, bytes.size());
  WindowReader reader(bytes, head.data_begin, end, true, options.skip_bad_rows);
  reader.read(4096);
  const ArrayElements found = reader.scan();
  std::vector<JsonRecordAt> records;
  for (std::size_t i = 0; i < found.starts.size(); ++i) {
    records.push_back(
        {reader.text().substr(found.starts[i], found.ends[i] - found.starts[i]), head.data_begin + found.starts[i]});
    head.record_size = std::max<std::uint64_t>(head.record_size, records.back().record.size());
  }
  name_columns(bytes, options, records, head);
  if (!found.problem.empty()) fail_at(bytes, {head.data_begin + found.stop, found.problem});
  head.format_notes = layout_notes(top.text().substr(bracket + 1, first - bracket - 1), reader.text(), found);
  return head;
}

void for_each_element(const InputBytes& bytes, const FileHead& head, const LineFormat::RowVisitor& visit) {
  for (std::uint64_t offset = head.data_begin; offset < bytes.size();) {
    WindowReader reader(bytes, offset, std::min(offset + Input::spool_block, bytes.size()), true, true);
    reader.read(4096);
    const ArrayElements found = reader.scan();
    if (!found.problem.empty()) fail_at(bytes, {offset + found.stop, found.problem});
    for (std::size_t i = 0; i < found.starts.size(); ++i) {
      const std::size_t next = i + 1 < found.starts.size() ? found.starts[i + 1] : found.stop;
      if (!visit(offset + found.starts[i], offset + next)) return;
    }
    offset += found.stop;
  }
}

Records read_array_rows(const Work& work, const Table& table, const Piece& piece) {
  Records records = find_rows(work, table, piece);
  if (piece.rows && (records.report.fault || records.rows() != *piece.rows))
    fail_changed(table.files[piece.file].input);
  return records;
}

Buffer read_array_chunk(const Work& work, const Table& table, const Piece& piece) {
  CLEAVE_ASSERT(piece.exact && piece.rows > 0);
  Records records = read_array_rows(work, table, piece);
  char* text = records.bytes.data() + sizeof(ChunkHeader);
  Array<std::uint32_t>& starts = records.starts;
  Array<std::uint32_t>& ends = records.marks.line_ends;
  // The records stay where they lie. Only the first must move, if a bad one was left out before it.
  std::memmove(text, text + starts[0], ends[0] - starts[0]);
  ends[0] -= std::exchange(starts[0], 0);
  const std::size_t rows = records.rows();
  starts.push_back(ends[rows - 1] + 1);
  for (std::size_t row = 0; row < rows; ++row) std::fill(text + ends[row], text + starts[row + 1], '\n');
  ChunkDraft draft(plain_header(rows, starts[rows]), std::move(records.bytes));
  std::ranges::copy(starts, draft.offsets());
  return std::move(draft).finish();
}

Framing array_framing(std::string_view format_notes) {
  std::string_view lead = "\n";
  std::string_view gap = ",\n";
  if (format_notes.starts_with(notes_prefix)) {
    const std::size_t mark = format_notes.find(notes_mark);
    lead = format_notes.substr(notes_prefix.size(), mark - notes_prefix.size());
    gap = format_notes.substr(mark + notes_mark.size());
  }
  const std::string_view line_end = lead.find('\r') != std::string_view::npos ? "\r\n" : "\n";
  const bool has_lines = lead.find_first_of("\r\n") != std::string_view::npos;
  return {cat("[", lead), std::string(gap), cat(has_lines ? line_end : "", "]", line_end), cat("[]", line_end)};
}

}  // namespace cleave::core
