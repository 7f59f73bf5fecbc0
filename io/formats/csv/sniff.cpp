#include "io/formats/csv/csv.h"

#include <tuple>

#include "base/assert.h"
#include "base/text.h"
#include "io/formats/csv/sample.h"
#include "io/text/text_prefix.h"

namespace cleave::core {
namespace {

using Role = Sample::Role;

std::string separator_name(const std::string& separator) {
  return separator == " " ? "spaces" : separator == "\t" ? "tabs" : quote(separator);
}

std::size_t filled_cells(const Sample& sample, std::size_t line) {
  std::size_t filled = 0;
  for (std::size_t field = 0; field < sample.fields(line); ++field) filled += sample.cell(line, field).empty() ? 0 : 1;
  return filled;
}

std::size_t next_full_line(const Sample& sample, std::size_t line) {
  ++line;
  while (line < sample.lines() && sample.fields(line) != sample.width()) ++line;
  return line;
}

/// A spreadsheet pads a title with separators. Unlike a header with unnamed columns, it has a header below it.
bool is_padded_title(const Sample& sample, std::size_t line) {
  const auto is_sparse = [&](std::size_t at) {
    return sample.fields(at) < sample.width() ||
           (!sample.cell(at, 0).empty() && sample.cell(at, sample.width() - 1).empty() &&
            filled_cells(sample, at) <= std::max<std::size_t>(2, sample.width() / 2));
  };
  constexpr std::size_t most_titles = 50;
  std::size_t next = line;
  while (next < std::min(sample.lines(), most_titles) && is_sparse(next)) {
    if (next > line && sample.fields(next) == sample.width() && sample.role_of(next) == Role::data) return false;
    ++next;
  }
  if (next == line || next + 1 >= sample.lines() || sample.fields(next) != sample.width()) return false;
  const Role role = sample.role_of(next);
  const bool only_a_title = filled_cells(sample, line) == 1 && (sample.width() > 2 || sample.follows_blank(next));
  return role == Role::header ||
         (role == Role::unknown && only_a_title && filled_cells(sample, next) == sample.width());
}

bool is_title(const Sample& sample, std::size_t line) {
  if (line + 1 == sample.lines()) return false;
  if (sample.width() == 1) {
    return sample.is_comment(line) ? sample.role_of(line + 1) != Role::data
                                   : sample.follows_blank(line + 1) && sample.role_of(line + 1) == Role::header;
  }
  const std::size_t next = next_full_line(sample, line);
  if (next == sample.lines()) return sample.is_comment(line);
  if (sample.fields(line) == sample.width()) {
    // NumPy writes its header as a comment.
    if (sample.is_comment(line))
      return filled_cells(sample, line) < sample.width() || sample.role_of(next) != Role::data;
    return (sample.follows_blank(line + 1) && sample.role_of(next) == Role::header) || is_padded_title(sample, line);
  }
  // A header that merely lacks a field must not pass for a title, or a row would take its place.
  return sample.text(line).starts_with('#') || sample.is_comment(line) || filled_cells(sample, line) == 1 ||
         sample.role_of(next) == Role::header || (sample.follows_blank(next) && sample.role_of(next) == Role::unknown);
}

std::size_t count_titles(const Sample& sample) {
  std::size_t line = 0;
  while (line < sample.lines() && is_title(sample, line)) ++line;
  return line;
}

/// As `name` above `Smith, John`: a title, or the header of a single column whose values hold the separator.
bool may_be_one_column(const Sample& sample) {
  return count_titles(sample) == 1 && sample.fields(0) == 1 && sample.width() > 1 && !sample.is_comment(0) &&
         !sample.follows_blank(1) && sample.role_of(1) != Role::header &&
         (sample.width() == 2 || sample.dialect().by_spaces() || sample.text(0).find(' ') == std::string_view::npos);
}

class Sniffer {
 public:
  Sniffer(const InputBytes& bytes, std::string usual, const ReadOptions& options)
      : bytes_(bytes), options_(options), usual_(std::move(usual)), top_(bytes, options) {}

  FileHead run() && {
    head_.preamble = top_.bom();
    take_separator_line();
    Sample sample = choose_sample();
    // The first records may be longer than what was read.
    while (sample.lines() < 3 && !sample.marks().broken && top_.read_more()) sample = choose_sample();
    head_.dialect = sample.dialect();
    const std::size_t first = options_.skip ? 0 : count_titles(sample);
    if (sample.lines() == 0 && sample.marks().records() > 0 && takes_every_line()) {
      take_blank_rows(sample.marks());
      return std::move(head_);
    }
    if (first == sample.lines()) {
      fail_unless_empty(sample);
      return {};
    }
    take_header(sample, first);
    for (std::size_t line = first; line < sample.lines(); ++line) {
      head_.record_size = std::max<std::uint64_t>(head_.record_size, sample.text(line).size());
    }
    return std::move(head_);
  }

 private:
  /// Parts without a header are read so. They may start with rows of nulls, or have no others.
  bool takes_every_line() const { return options_.skip == 0 && options_.header == false && options_.keep_blank_rows; }

  void take_blank_rows(const Marks& marks) {
    head_.names.resize(marks.fields_in(0));
    head_.dialect.line_end = top_.text().substr(marks.line_ends[0], marks.end_of(top_.text(), 0) - marks.line_ends[0]);
    head_.header_begin = head_.data_begin = top_.offset();
  }

  void take_separator_line() {
    const std::string_view line = top_.first_line();
    const std::size_t quoted = line.starts_with('"') ? 1 : 0;
    if (lower(line.substr(quoted, 4)) != "sep=" || line.find_first_of("\r\n") != 5 + 2 * quoted) return;
    declared_ = line.substr(quoted + 4, 1);
    head_.preamble += line;
    top_.skip(line.size());
  }

  Sample sample_with(const std::string& separator) const {
    const std::string_view text = top_.text();
    if (separator != " " && separator != "\t" && text.find(separator + " ") != std::string_view::npos) {
      Sample spaced(text, {separator, options_.quotes, true});
      if (spaced.is_spaced()) return spaced;
    }
    return {text, {separator, options_.quotes}};
  }

  bool is_plausible(const Sample& sample) const {
    if (sample.width() == 1) return false;
    const bool doubtful = !options_.skip && may_be_one_column(sample);
    if (!sample.dialect().by_spaces()) {
      return (sample.agreement() >= 0.5 || sample.fields(0) > 1) && !(doubtful && sample.dialect().separator != usual_);
    }
    // Any prose has spaces, so they need stronger evidence than other separators.
    const std::size_t last = sample.lines() - 1;
    const bool named_csv = FileFormat::of_path(bytes_.input().name).has_value();
    return !doubtful && sample.lines() > 1 && sample.agreement() >= 0.75 && !parse_time(sample.text(last)) &&
           (sample.role_of(std::min(count_titles(sample), last)) != Role::unknown ||
            (sample.agreement() == 1 && (sample.width() > 2 || !named_csv)));
  }

  Sample choose_sample() {
    head_.notes.clear();
    if (const std::string& given = options_.separator.empty() ? declared_ : options_.separator; !given.empty()) {
      return sample_with(given);
    }
    const auto merit = [&](const Sample& sample) {
      return std::tuple(!sample.marks().broken, sample.agreement(), -static_cast<double>(sample.stray_quotes()),
                        sample.typed_share());
    };
    std::optional<Sample> best;
    for (const std::string separator : {"\t", ",", ";", "|", " "}) {
      if (top_.text().find(separator) == std::string_view::npos ||
          (best && separator == " " && best->agreement() > 0.9))
        continue;
      Sample sample = sample_with(separator);
      if (is_plausible(sample) && (!best || merit(sample) > merit(*best))) best = std::move(sample);
    }
    if (!best) return {top_.text(), {usual_, options_.quotes}};
    if (best->dialect().separator != usual_) {
      head_.notes.push_back(cat("its fields are separated by ", separator_name(best->dialect().separator), " (",
                                option("sep"), " says otherwise)"));
    }
    return std::move(*best);
  }

  void fail_unless_empty(const Sample& sample) const {
    const std::uint64_t offset = top_.offset() + sample.marks().open_quote.value_or(0);
    if (sample.marks().open_quote && (top_.is_whole() || sample.marks().broken))
      fail_at(bytes_, {offset, open_quote_problem()});
    // The sample may have ended among blank lines, with a table below them.
    const std::string blanks = " \t\r\n\x1A" + sample.dialect().separator;
    if (const std::size_t filled = top_.text().find_first_not_of(blanks);
        filled != std::string_view::npos && sample.marks().records() > 0) {
      fail_at(bytes_, {top_.offset() + filled,
                       cat("only blank lines stand above this one, and too many to guess past; leave them out with ",
                           option("skip"))});
    }
    if (!top_.is_whole()) fail_at(bytes_, {offset, long_record_problem()});
  }

  void take_header(const Sample& sample, std::size_t first) {
    CLEAVE_ASSERT(first < sample.lines());
    if (!options_.skip && may_be_one_column(sample)) {
      fail_at(bytes_, {top_.offset() + sample.start(0),
                       cat(quote(sample.text(0)), " may be a title, or the name of one column whose values hold ",
                           separator_name(head_.dialect.separator), "; say ", option("skip", "1"),
                           " for a title, or give another ", option("sep"), " for one column")});
    }
    if (sample.fields(first) > most_columns) {
      fail(printable(bytes_.input().name), " has ", with_commas(sample.fields(first)), " columns; the limit is ",
           with_commas(most_columns));
    }
    const std::size_t start = takes_every_line() ? 0 : sample.start(first);
    if (start > 0) {
      const std::string_view skipped = top_.text().substr(0, start);
      const auto lines = std::max(std::ranges::count(skipped, '\n'), std::ranges::count(skipped, '\r'));
      head_.notes.push_back(
          cat("skipped ", count_of(lines, "line"), " above the table (", option("skip"), " says otherwise)"));
    }
    const std::string_view record = top_.text().substr(sample.start(first), sample.end(first) - sample.start(first));
    head_.dialect.line_end = record.substr(sample.text(first).size());

    const Role role = sample.role_of(first);
    head_.header_is_certain = options_.header.value_or(role == Role::header);
    const bool has_header = options_.header.value_or(role != Role::data);
    if (!has_header && !options_.header) {
      head_.notes.emplace_back(
          cat("it seems to have no header, so its columns are c1, c2 and so on (", flag("header"), " says otherwise)"));
    }
    for (std::size_t field = 0; field < sample.fields(first); ++field) {
      head_.names.push_back(has_header ? sample.cell(first, field) : "");
    }
    if (has_header) head_.header = record;
    head_.header_begin = top_.offset() + start;
    head_.data_begin = std::min(top_.offset() + (has_header ? sample.end(first) : start), bytes_.size());
  }

  const InputBytes& bytes_;
  const ReadOptions& options_;
  std::string usual_;
  std::string declared_;
  TextPrefix top_;
  FileHead head_;
};

}  // namespace

FileHead sniff_csv(const InputBytes& bytes, const std::string& usual, const ReadOptions& options) {
  return Sniffer(bytes, usual, options).run();
}

FileHead follow_csv(const InputBytes& bytes, const std::string& usual, const ReadOptions& options,
                    const FileHead& first) {
  CLEAVE_ASSERT(!first.names.empty());
  Array<char> start;
  bytes.append(0, first.preamble.size() + first.header.size() + 8 * first.record_size + 1, start);
  const std::string_view text = view_of(start);
  FileHead head{.names = first.names, .dialect = first.dialect, .record_size = first.record_size};
  const std::string top = first.preamble + first.header;
  const bool from_top = options.skip.value_or(0) == 0;
  if (from_top && !first.header.empty() && text.starts_with(top) && !text.substr(top.size()).starts_with('\n')) {
    head.header = first.header;
    head.data_begin = top.size();
    return head;
  }

  const auto names_a_column = [&](const std::string& cell) { return !cell.empty() && match_column(first.names, cell); };
  const Sample sample(text, first.dialect);
  if (from_top && options.header != true && !text.starts_with("\xEF") && sample.lines() > 1 &&
      sample.fields(0) == first.names.size() && sample.start(0) == 0 && !sample.is_comment(0) &&
      sample.role_of(0) == Role::data) {
    bool is_data = true;
    for (std::size_t field = 0; field < first.names.size(); ++field) is_data &= !names_a_column(sample.cell(0, field));
    if (is_data) return head;
  }

  if (sample.lines() > 0 && sample.fields(0) != first.names.size() && options.separator.empty()) {
    for (const char separator : {',', ';', '\t', '|'}) {
      const std::vector<std::string> cells = split_at(sample.text(0), separator);
      if (cells.size() < 2 || !std::ranges::all_of(cells, names_a_column)) continue;
      ReadOptions own = options;
      own.separator = separator;
      return sniff_csv(bytes, usual, own);
    }
  }

  // A few rows may tell neither their dialect nor their header, but the first file does.
  ReadOptions guided = options;
  if (sample.lines() > 0 && sample.fields(sample.lines() - 1) == first.names.size())
    guided.separator = first.dialect.separator;
  head = sniff_csv(bytes, usual, guided);
  if (options.header || head.names.empty()) return head;
  const auto known = static_cast<std::size_t>(std::ranges::count_if(head.names, names_a_column));
  if (head.header.empty() || head.header_is_certain || known > 0 || head.names.size() != first.names.size())
    return head;
  guided.header = false;
  return sniff_csv(bytes, usual, guided);
}

}  // namespace cleave::core
