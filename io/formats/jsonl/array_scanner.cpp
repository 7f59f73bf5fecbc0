#include "io/formats/jsonl/array_scanner.h"

#include <array>

#include "base/text.h"
#include "io/text/json_record.h"

namespace cleave::core {
namespace {

constexpr std::size_t none = std::string_view::npos;

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != none; }
bool opens(char bracket) { return bracket == '{' || bracket == '['; }

/// Whether `from` lies in a string. A quote can only open one after `{[,:`, and only close one before `}],:`.
bool guess_in_string(std::string_view text, std::size_t from) {
  bool after_odd_quotes = false;
  for (std::size_t quote = find_json_quote(text, from); quote != none; quote = find_json_quote(text, quote + 1)) {
    std::size_t before = quote;
    while (before > 0 && is_json_space(text[before - 1])) --before;
    if (before > 0 && !is_one_of(text[before - 1], "{[,:")) return !after_odd_quotes;
    const std::size_t after = skip_json_space(text, quote + 1);
    if (after < text.size() && !is_one_of(text[after], "}],:")) return after_odd_quotes;
    after_odd_quotes = !after_odd_quotes;
  }
  return false;
}

/// The first object that opens at the least depth that the text reaches, which is that of the array's elements.
std::size_t guess_first_element(std::string_view text, std::span<const std::uint32_t> brackets) {
  // The array's own bracket goes one further down.
  if (!brackets.empty() && text[brackets.back()] == ']' && skip_json_space(text, brackets.back() + 1) == text.size())
    brackets = brackets.first(brackets.size() - 1);
  std::size_t first = none;
  std::size_t above_least = 0;
  for (const std::uint32_t at : brackets) {
    if (opens(text[at])) {
      if (above_least++ == 0 && first == none && text[at] == '{') first = at;
    } else if (text[at] != '\n') {
      above_least == 0 ? first = none : --above_least;
    }
  }
  return first;
}

class ElementWalker {
 public:
  ElementWalker(const ArrayWindow& window, const JsonBrackets& brackets, std::size_t begin)
      : window_(window),
        text_(window.text),
        next_(std::ranges::lower_bound(brackets.offsets, begin)),
        last_(brackets.offsets.end()),
        begin_(begin),
        may_be_flat_(!brackets.are_some_quoted && !window.is_lenient) {}

  ArrayElements walk() && {
    out_.begin = begin_;
    out_.starts.reserve((last_ - next_) / 2);
    out_.ends.reserve((last_ - next_) / 2);
    const std::uint32_t* first = next_;
    std::size_t at = begin_;
    while (at < std::min(window_.limit, text_.size())) {
      const std::size_t end = end_of_element(at);
      const std::size_t following = end == none ? none : start_of_next(end);
      if (following == none) return std::move(*this).stop_short(at);
      out_.starts.push_back(static_cast<std::uint32_t>(at - begin_));
      out_.ends.push_back(static_cast<std::uint32_t>(end - begin_));
      at = following;
    }
    out_.stop = at - begin_;
    out_.are_flat = may_be_flat_ && next_ == first + 2 * out_.starts.size();
    return std::move(out_);
  }

 private:
  // Each step returns `none` if the text ends first, or if it has found a problem.

  std::size_t end_of_element(std::size_t at) {
    if (text_[at] == '{' || (window_.is_lenient && text_[at] == '[')) [[likely]]
      return end_of_brackets(at);
    if (!window_.is_lenient) return refuse(at, no_object_problem);
    const std::size_t last = text_[at] == '"' ? find_json_quote(text_, at + 1) : none;
    const std::size_t end = text_[at] == '"' ? (last == none ? none : last + 1) : text_.find_first_of(",]\"\\{}[", at);
    if (end == at) return refuse(at, no_object_problem);
    while (next_ != last_ && *next_ < end) ++next_;
    return end;
  }

  std::size_t end_of_brackets(std::size_t start) {
    CLEAVE_ASSERT(next_ != last_ && *next_ == start);
    std::size_t depth = 0;
    for (const std::uint32_t* next = next_; next != last_; ++next) {
      const char letter = text_[*next];
      if (opens(letter)) {
        if (depth == deepest_json) return refuse(start, too_deep_problem);
        closers_[depth++] = static_cast<char>(letter + 2);
      } else if (letter == closers_[depth - 1]) {
        if (--depth > 0) continue;
        next_ = next + 1;
        return *next + 1;
      } else if (letter != '\n') {
        return refuse(*next, "a bracket closes that is not open; a bracket or a quote is missing above it");
      } else if (!window_.is_lenient) {
        return refuse(*next, "a string is still open at the end of the line; close it, or write its line break as \\n");
      }
    }
    return none;
  }

  std::size_t start_of_next(std::size_t end) {
    const std::size_t mark = skip_json_space(text_, end);
    if (mark == text_.size()) return none;
    if (text_[mark] != ',' && text_[mark] != ']') return refuse(mark, "a comma is missing between two records");
    const std::size_t following = skip_json_space(text_, mark + 1);
    if (text_[mark] == ']') [[unlikely]] {
      if (following < text_.size()) return refuse(following, text_after_array_problem);
      return window_.ends_file ? following : none;
    }
    if (following == text_.size()) return none;
    if (text_[following] == ']' || text_[following] == ',')
      return refuse(mark, "no record follows this comma, which JSON does not allow; remove it");
    return following;
  }

  static std::string no_object_problem() {
    return cat(
        "an element of the JSON array is no object, as each record must be; mend it, or set such rows aside with ",
        flag("skip-bad-rows"));
  }
  static std::string too_deep_problem() {
    return cat("the JSON is nested deeper than the limit of ", with_commas(deepest_json));
  }

  [[gnu::cold]] std::size_t refuse(std::size_t at, std::string (*problem)()) { return refuse(at, problem().c_str()); }
  [[gnu::cold]] std::size_t refuse(std::size_t at, const char* problem) {
    out_.stop = at - begin_;
    out_.problem = problem;
    return none;
  }

  ArrayElements stop_short(std::size_t at) && {
    if (!out_.problem.empty()) return std::move(out_);
    out_.stop = at - begin_;
    out_.needs_more = !window_.ends_file;
    if (window_.ends_file) out_.problem = cut_off_problem();
    return std::move(out_);
  }

  const ArrayWindow& window_;
  std::string_view text_;
  const std::uint32_t* next_;
  const std::uint32_t* last_;
  std::size_t begin_;
  bool may_be_flat_;
  /// The bracket that each open one waits for.
  std::array<char, deepest_json> closers_{};
  ArrayElements out_;
};

}  // namespace

ArrayElements scan_json_array(const ArrayWindow& window) {
  const std::string_view text = window.text;
  if (window.is_exact) return ElementWalker(window, find_json_brackets(text, 0, false), 0).walk();
  // Whether a byte is escaped is only known after one that is no backslash.
  const std::size_t plain = text.find_first_not_of('\\');
  if (plain == none) return {};
  const JsonBrackets brackets = find_json_brackets(text, plain + 1, guess_in_string(text, plain + 1));
  const std::size_t begin = guess_first_element(text, brackets.offsets);
  if (begin >= window.limit) return {};
  return ElementWalker(window, brackets, begin).walk();
}

std::string cut_off_problem() {
  return "the file ends before its JSON array does; it is cut off, or a quote or a bracket is missing";
}

std::string text_after_array_problem() {
  return "text follows the end of the JSON array; join several arrays first, as with: jq -s add";
}

}  // namespace cleave::core
