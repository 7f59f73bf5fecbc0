#include "io/text/scanner.h"

#include <array>
#include <bit>

namespace cleave::core {
namespace {

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

class StateMachine {
 public:
  StateMachine(std::string_view text, const Dialect& dialect) : text_(text), dialect_(dialect) {
    special_['\n'] = special_['\r'] = true;
    special_['"'] = dialect.quotes;
    if (!dialect.separator.empty()) special_[static_cast<unsigned char>(dialect.separator[0])] = true;
  }

  Marks run(std::size_t most_records) {
    while (marks_.records() < most_records && take_field()) {
    }
    return std::move(marks_);
  }

  std::size_t stray_quotes() const { return stray_quotes_; }

 private:
  /// Takes a field and what ends it. Returns false at the end of the text.
  bool take_field() {
    if (dialect_.skips_spaces()) at_ = after_spaces(at_);
    if (dialect_.quotes && at_ < text_.size() && text_[at_] == '"' && !take_quoted()) return false;
    for (; at_ < text_.size(); ++at_) {
      if (!special_[static_cast<unsigned char>(text_[at_])]) continue;
      if (is_line_end(text_[at_])) {
        marks_.line_ends.push_back(static_cast<std::uint32_t>(at_));
        marks_.separators_before.push_back(static_cast<std::uint32_t>(marks_.separators.size()));
        at_ += text_.substr(at_).starts_with("\r\n") ? 2 : 1;
        return true;
      }
      if (separates(at_)) {
        marks_.separators.push_back(static_cast<std::uint32_t>(at_));
        at_ += dialect_.separator.size();
        return true;
      }
      if (text_[at_] == '"') ++stray_quotes_;
      if (text_[at_] == ' ' && dialect_.by_spaces()) at_ = after_spaces(at_) - 1;
    }
    return false;
  }

  bool take_quoted() {
    const std::size_t open = at_;
    std::size_t close = text_.find('"', open + 1);
    while (close != std::string_view::npos && text_.substr(close).starts_with("\"\""))
      close = text_.find('"', close + 2);
    if (close != std::string_view::npos) {
      at_ = close + 1;
      const std::size_t next = after_spaces(at_);
      if (next == text_.size() || is_line_end(text_[next]) || separates(at_) || separates(next)) return true;
      // The text may end inside a long separator.
      if (dialect_.separator.starts_with(text_.substr(at_)) || dialect_.separator.starts_with(text_.substr(next)))
        return true;
      ++stray_quotes_;
      marks_.broken = text_.substr(open, close - open).find_first_of("\r\n") != std::string_view::npos;
      if (!marks_.broken) return true;
    }
    marks_.open_quote = open;
    return false;
  }

  bool separates(std::size_t at) const {
    if (dialect_.separator.empty() || text_[at] != dialect_.separator[0]) return false;
    if (!dialect_.by_spaces()) return text_.substr(at).starts_with(dialect_.separator);
    const std::size_t next = after_spaces(at);
    return next < text_.size() && !is_line_end(text_[next]);
  }

  std::size_t after_spaces(std::size_t at) const { return std::min(text_.find_first_not_of(' ', at), text_.size()); }

  std::string_view text_;
  const Dialect& dialect_;
  std::array<bool, 256> special_{};
  std::size_t at_ = 0;
  std::size_t stray_quotes_ = 0;
  Marks marks_;
};

}  // namespace

Marks scan_plainly(std::string_view text, const Dialect& dialect, std::size_t most_records, std::size_t* stray_quotes) {
  StateMachine machine(text, dialect);
  Marks marks = machine.run(most_records);
  if (stray_quotes != nullptr) *stray_quotes = machine.stray_quotes();
  return marks;
}

Marks scan(std::string_view text, const Dialect& dialect, bool with_separators) {
  if (Marks marks; scan_by_vectors(text, dialect, with_separators, marks)) return marks;
  return scan_plainly(text, dialect);
}

std::string_view without_padding(std::string_view field, const Dialect& dialect) {
  while (dialect.skips_spaces() && field.starts_with(' ')) field.remove_prefix(1);
  while (dialect.by_spaces() && field.ends_with(' ')) field.remove_suffix(1);
  return field;
}

std::string_view field_of(std::string_view text, const Dialect& dialect, const Marks& marks, std::size_t record,
                          std::size_t field) {
  CLEAVE_ASSERT(marks.separator_bits.empty());
  const std::size_t next = marks.first_separator(record) + field;
  const std::size_t begin =
      field == 0 ? marks.start_of(text, record) : marks.separators[next - 1] + dialect.separator.size();
  const std::size_t end = next == marks.separators_before[record] ? marks.line_ends[record] : marks.separators[next];
  return without_padding(text.substr(begin, end - begin), dialect);
}

std::string_view unquote(std::string_view field, char* scratch) {
  const std::size_t close = field.find_last_not_of(' ');
  if (close == 0 || field[close] != '"') return field;
  const std::string_view inside = field.substr(1, close - 1);
  if (inside.find('"') == std::string_view::npos) return inside;
  char* end = scratch;
  for (std::size_t at = 0; at < inside.size(); ++at) {
    *end++ = inside[at];
    if (inside[at] != '"') continue;
    if (!inside.substr(++at).starts_with('"')) return field;
  }
  return {scratch, end};
}

bool is_blank(std::string_view record, const Dialect& dialect) {
  constexpr char dos_end_of_file = 0x1A;
  while (!record.empty()) {
    const bool separator = !dialect.separator.empty() && record.starts_with(dialect.separator);
    if (!separator && record[0] != ' ' && record[0] != '\t' && record[0] != dos_end_of_file) return false;
    record.remove_prefix(separator ? dialect.separator.size() : 1);
  }
  return true;
}

}  // namespace cleave::core
