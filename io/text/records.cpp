#include "io/text/records.h"

#include "base/text.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "io/table/input_checksum.h"
#include "io/text/line_format.h"

namespace cleave::core {
namespace {

/// From a wrongly guessed start, a closing quote looks like an opening one. This bounds the search for its end.
constexpr std::uint64_t longest_guessed_overrun = std::uint64_t{4} << 20;

std::size_t after_line_end(std::string_view text, std::size_t from) {
  // In steps, so that a file with one kind of line end is not searched to its end for the other.
  constexpr std::size_t step = 1024;
  for (; from < text.size(); from += step) {
    const std::string_view some = text.substr(from, step);
    const std::size_t feed = some.find('\n');
    const std::size_t at = std::min(feed, some.substr(0, feed).find('\r'));
    if (at != std::string_view::npos) return from + at + (text.substr(from + at).starts_with("\r\n") ? 2 : 1);
  }
  return std::string_view::npos;
}

bool looks_like_records(std::string_view text, const TableFile& file) {
  constexpr std::size_t records_tried = 5;
  std::size_t stray_quotes = 0;
  // Most wrong starts show in the first record.
  for (const std::size_t wanted : {std::size_t{1}, records_tried}) {
    const Marks marks = scan_plainly(text, file.dialect, wanted, &stray_quotes);
    if (stray_quotes > 0) return false;
    for (std::size_t record = 0; record < marks.records(); ++record) {
      if (marks.fields_in(record) != file.fields && marks.start_of(text, record) != marks.line_ends[record])
        return false;
    }
    if (marks.records() == 0) return !marks.open_quote;
  }
  return true;
}

/// Where the first record of a piece probably starts: the first line from which well-formed records follow.
std::size_t guess_start(std::string_view text, const TableFile& file, std::uint64_t record_size) {
  constexpr int most_tries = 4096;
  const std::size_t first = after_line_end(text, 0);
  // A field in quotes that the text starts in would close within a record's length.
  if (!file.dialect.quotes || text.substr(0, 2 * record_size + 65536).find('"') == std::string_view::npos) return first;
  std::size_t start = first;
  for (int tries = 0; tries < most_tries && start < text.size(); ++tries, start = after_line_end(text, start)) {
    if (looks_like_records(text.substr(start), file)) return start;
  }
  return first;
}

/// Ragged rows of `index:value` may be a sparse format that was not recognised.
std::string sparse_hint() {
  const TableFormat* sparse = *std::ranges::find_if(all_formats(), &TableFormat::is_sparse);
  return cat("; add ", option("format", sparse->name), " if it is that, or");
}

class PieceReader {
 public:
  PieceReader(const Work& work, const Table& table, const Piece& piece, bool with_fields)
      : table_(table),
        file_(table.files[piece.file]),
        piece_(piece),
        with_fields_(with_fields),
        input_(work, file_.input),
        first_byte_(piece.exact ? piece.begin : piece.begin - 1) {
    CLEAVE_ASSERT(file_.data_begin <= first_byte_ && piece.begin < piece.end && piece.end <= input_.size());
    out_.budget = work.budget();
  }

  Records read() && {
    read_bytes();
    if (table_.takes_checksums && !piece_.rows && !file_.input.is_spooled)
      out_.report.block_hashes = hash_blocks_ending_in(
          input_, piece_.begin, bytes().substr(piece_.begin - first_byte_, piece_.end - piece_.begin));
    const std::size_t start = piece_.exact ? 0 : guess_start(bytes(), file_, table_.head.record_size);
    if (start >= piece_.end - first_byte_) {
      // If a record does start here after all, the piece before this one will tell.
      out_.report.begin = PieceReport::unsure;
    } else if (const auto count = find_records(start)) {
      keep_rows(*count);
    }
    if (piece_.rows && (out_.report.fault || out_.rows() != *piece_.rows)) fail_changed(file_.input);
    return std::move(out_);
  }

  /// A piece whose rows end in line feeds needs no second look at its fields.
  Buffer read_by_feeds() {
    CLEAVE_ASSERT(piece_.exact && piece_.rows);
    read_bytes();
    const std::size_t size = bytes().size();
    ChunkDraft draft(plain_header(*piece_.rows, size), std::move(out_.bytes));
    draft.offsets()[0] = 0;
    if (!find_record_ends({draft.text_bytes(), size}, piece_.record_ends, {draft.offsets() + 1, *piece_.rows}) ||
        draft.offsets()[*piece_.rows] != size)
      fail_changed(file_.input);
    return std::move(draft).finish();
  }

  Records read_some(std::span<const std::uint32_t> rows) && {
    const Buffer some = take(read_by_feeds(), rows);
    const Values records = decode(some);
    out_.bytes = Array<char>(sizeof(ChunkHeader));
    for (const std::string_view record : records.texts) out_.bytes.append(record);
    out_.text = bytes();
    out_.marks = scan(out_.text, file_.dialect, true);
    if (out_.marks.records() != rows.size()) fail_changed(file_.input);
    keep_rows(rows.size());
    if (out_.report.fault || out_.rows() != rows.size()) fail_changed(file_.input);
    return std::move(out_);
  }

 private:
  void read_bytes() {
    const std::uint64_t slack = piece_.rows ? 0 : table_.head.record_size * 5 / 4 + 512;
    out_.bytes.reserve(sizeof(ChunkHeader) + piece_.end - first_byte_ + slack + 4 * piece_.rows.value_or(0) + padding);
    out_.bytes.resize(sizeof(ChunkHeader));
    read_more(piece_.end - first_byte_ + slack);
  }

  std::string_view bytes() const { return view_of(out_.bytes).substr(sizeof(ChunkHeader)); }

  void read_more(std::uint64_t count) {
    input_.append(first_byte_ + bytes().size(), count, out_.bytes);
    at_file_end_ = first_byte_ + bytes().size() == input_.size();
    if (at_file_end_ && !bytes().ends_with('\n') && !bytes().ends_with('\r')) out_.bytes.append(file_.dialect.line_end);
  }

  /// Scans until the last record that starts in the piece is complete, and returns how many there are.
  std::optional<std::size_t> find_records(std::size_t start) {
    PieceReport& report = out_.report;
    report.begin = first_byte_ + start;
    const std::uint64_t length = piece_.end - report.begin;
    while (true) {
      const std::string_view text = out_.text = bytes().substr(start);
      const Marks& marks = out_.marks = scan(text, file_.dialect, with_fields_);
      std::size_t count = std::ranges::lower_bound(marks.line_ends, length - 1) - marks.line_ends.begin();
      if (marks.start_of(text, count) < length) ++count;
      // A CR that ends the bytes may be half of a CRLF.
      const bool whole = at_file_end_ || piece_.rows;
      if (count <= marks.records() && (whole || marks.start_of(text, count) < text.size())) return count;

      const std::uint64_t unfinished = marks.start_of(text, count - 1);
      if (count > marks.records() && marks.open_quote &&
          (whole || marks.broken || text.size() - unfinished > longest_record)) {
        report.fault = {report.begin + *marks.open_quote,
                        whole || marks.broken ? open_quote_problem() : long_record_problem()};
      } else if (whole || text.size() - unfinished > longest_record + 2) {
        report.fault = {report.begin + unfinished, long_record_problem()};
      } else if (!piece_.exact && text.size() > length + longest_guessed_overrun) {
        report.begin = PieceReport::unsure;
      } else {
        read_more(
            std::min(std::max<std::uint64_t>(text.size(), 65536), longest_record + 3 - (text.size() - unfinished)));
        continue;
      }
      return count > 1 && report.fault ? std::optional(count - 1) : std::nullopt;
    }
  }

  void keep_rows(std::size_t count) {
    const std::string_view text = out_.text;
    Marks& marks = out_.marks;
    CLEAVE_ASSERT(count <= marks.records());
    out_.report.end = std::min(out_.report.begin + marks.start_of(text, count), input_.size());
    out_.starts.resize(count);
    const char separator = file_.dialect.separator.empty() ? ' ' : file_.dialect.separator[0];
    const std::uint32_t wanted = file_.fields - 1;
    const bool delimited = !file_.dialect.separator.empty();
    LineRules rules = LineFormat::of(table_).line_rules(table_.options.skip_bad_rows);
    // The second pass need not look again at what the first accepted.
    if (piece_.rows && rules.longest_unchecked > 0) rules.longest_unchecked = longest_record;
    std::size_t rows = delimited ? keep_ordinary_rows(count) : 0;
    std::uint32_t start = marks.start_of(text, rows);
    std::uint32_t separators = marks.first_separator(rows);
    for (std::size_t record = rows; record < count; ++record) {
      const std::uint32_t line_end = marks.line_ends[record];
      const std::uint32_t next = marks.end_of(text, record);
      const std::uint32_t found = marks.separators_before[record] - separators;
      separators += found;
      const bool ordinary =
          found == wanted && starts_a_row(text[start], separator) && line_end - start <= longest_record;
      if (delimited ? ordinary || is_row(start, line_end, next, found + 1)
                    : is_whole_line(rules, start, line_end, next)) [[likely]] {
        out_.starts[rows] = start;
        marks.line_ends[rows] = line_end;
        marks.separators_before[rows++] = separators;
      }
      start = next;
    }
    out_.starts.resize(rows);
    out_.report.rows = rows;
    out_.report.record_ends = rows == count ? marks.record_ends : RecordEnds::unknown;
    if (!rejected_.empty()) out_.report.rejected = Buffer(std::move(rejected_));
  }

  /// Keeps the records up to the first that needs a closer look, and returns their count.
  std::size_t keep_ordinary_rows(std::size_t count) {
    if (out_.text.size() > longest_record) return 0;
    const std::string_view text = out_.text;
    const Marks& marks = out_.marks;
    const std::uint32_t* line_ends = marks.line_ends.data();
    const std::uint32_t* separators_before = marks.separators_before.data();
    std::uint32_t* starts = out_.starts.data();
    const char separator = file_.dialect.separator[0];
    const std::uint32_t wanted = file_.fields - 1;
    // A large piece has left the near caches by now, so its text is not touched without need.
    if (const std::uint32_t size = marks.plain_break_size; size > 0 && count > 0 && starts_a_row(text[0], separator)) {
      std::uint32_t misfits = separators_before[0] ^ wanted;
      starts[0] = 0;
      for (std::size_t row = 1; row < count; ++row) {
        misfits |= (separators_before[row] - separators_before[row - 1]) ^ wanted;
        starts[row] = line_ends[row - 1] + size;
      }
      if (misfits == 0) return count;
    }
    std::size_t row = 0;
    for (std::uint32_t start = 0, separators = wanted; row + 1 < count; ++row, separators += wanted) {
      if (separators_before[row] != separators || !starts_a_row(text[start], separator)) break;
      starts[row] = start;
      start = marks.end_of(text, row);
    }
    return row;
  }

  bool is_row(std::uint32_t start, std::uint32_t line_end, std::uint32_t next, std::uint32_t fields) {
    PieceReport& report = out_.report;
    const std::string_view record = out_.text.substr(start, line_end - start);
    const bool fits = fields == file_.fields;
    // In a table of one column, an empty line is a null.
    if (is_blank(record, file_.dialect) && !(fits && fields == 1)) {
      if (fits && fields > 1 && table_.options.keep_blank_rows) return true;
      ++(fields > 1 ? report.bare_rows : report.empty_lines);
      return false;
    }
    if (record.size() > longest_record) {
      note_fault(start, long_record_problem());
    } else if (!fits && table_.options.skip_bad_rows) {
      ++report.bad_rows;
      rejected_.append(out_.text.substr(start, next - start));
    } else if (!fits && !(report.fault && report.fault->offset < report.begin + start)) {
      note_fault(
          start,
          cat("the row has ", count_of(fields, "field"), ", but the table has ", count_of(file_.fields, "column"),
              file_.dialect.by_spaces() && record.find(':') != std::string_view::npos ? sparse_hint() : ";",
              " mend it, check ", option("sep"), " and ", option("skip"), ", or set such rows aside with ",
              flag("skip-bad-rows")));
    }
    return fits;
  }

  /// Like is_row(), for a dialect without a separator.
  bool is_whole_line(const LineRules& rules, std::uint32_t start, std::uint32_t line_end, std::uint32_t next) {
    const std::string_view line = out_.text.substr(start, line_end - start);
    if (line.starts_with(rules.opening) && line.ends_with(rules.closing) && line.size() <= rules.longest_unchecked)
      return true;
    if (is_blank(line, file_.dialect) || line[0] == rules.comment_mark) {
      ++out_.report.empty_lines;
      return false;
    }
    if (line.size() > longest_record) note_fault(start, long_record_problem());
    const auto problem = rules.check ? rules.check(line) : std::nullopt;
    if (problem && table_.options.skip_bad_rows) {
      ++out_.report.bad_rows;
      rejected_.append(out_.text.substr(start, next - start));
    } else if (problem) {
      note_fault(start, *problem);
    }
    return !problem;
  }

  void note_fault(std::uint32_t start, std::string problem) {
    std::optional<Fault>& fault = out_.report.fault;
    if (!fault || fault->offset > out_.report.begin + start) fault = {out_.report.begin + start, std::move(problem)};
  }

  const Table& table_;
  const TableFile& file_;
  const Piece& piece_;
  bool with_fields_;
  InputBytes input_;
  std::uint64_t first_byte_;
  bool at_file_end_ = false;
  Array<char> rejected_;
  Records out_;
};

}  // namespace

std::string open_quote_problem() {
  return cat("a quote opens here and never closes; mend it, or add ", flag("no-quotes"),
             " if quotes are plain characters in this file");
}

std::string long_record_problem() {
  return cat("the record is longer than the limit of ", size_text(longest_record), ", or a quote in it never closes");
}

Records Records::read(const Work& work, const Table& table, const Piece& piece, bool with_fields) {
  return PieceReader(work, table, piece, with_fields).read();
}

Records Records::read_some(const Work& work, const Table& table, const Piece& piece,
                           std::span<const std::uint32_t> rows) {
  return PieceReader(work, table, piece, true).read_some(rows);
}

void Records::keep(std::span<const std::uint32_t> rows) {
  for (Array<std::uint32_t>* by_row : {&starts, &marks.line_ends, &marks.separators_before}) {
    for (std::size_t i = 0; i < rows.size(); ++i) (*by_row)[i] = (*by_row)[rows[i]];
  }
  starts.resize(report.rows = rows.size());
}

std::string_view Records::line_end(std::size_t row, bool plain_line_ends) const {
  return plain_line_ends ? "\n" : text.substr(marks.line_ends[row], marks.end_of(text, row) - marks.line_ends[row]);
}

Buffer Records::read_chunk(const Work& work, const Table& table, const Piece& piece, bool plain_line_ends) {
  const bool has_plain_ends = table.files[piece.file].dialect.line_end == "\n";
  if (piece.record_ends != RecordEnds::unknown && (!plain_line_ends || has_plain_ends)) {
    Buffer chunk = PieceReader(work, table, piece, false).read_by_feeds();
    const ChunkView records(chunk);
    // A file may mix its line ends.
    if (!plain_line_ends || std::memchr(records.text_bytes, '\r', records.header.text_bytes) == nullptr) return chunk;
  }
  return PieceReader(work, table, piece, false).read().into_chunk(plain_line_ends);
}

Buffer Records::into_chunk(bool plain_line_ends) && {
  CLEAVE_ASSERT(!report.fault && text.data() == bytes.data() + sizeof(ChunkHeader));
  const bool skipped = report.empty_lines + report.bare_rows + report.bad_rows > 0;
  auto size = static_cast<std::uint32_t>(text.size());
  if (skipped || (plain_line_ends && text.find('\r') != std::string_view::npos)) {
    size = 0;
    char* out = bytes.data() + sizeof(ChunkHeader);
    for (std::size_t row = 0; row < rows(); ++row) {
      const std::string_view record = without_line_end(row);
      const std::string_view ending = line_end(row, plain_line_ends);
      starts[row] = size;
      std::memmove(out + size, record.data(), record.size());
      std::memmove(out + size + record.size(), ending.data(), ending.size());
      size += record.size() + ending.size();
    }
  }
  ChunkDraft draft(plain_header(rows(), size), std::move(bytes));
  *std::ranges::copy(starts, draft.offsets()).out = size;
  return std::move(draft).finish();
}

}  // namespace cleave::core
