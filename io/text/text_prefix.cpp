#include "io/text/text_prefix.h"

#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t first_read = std::uint64_t{32} << 10;
constexpr std::uint64_t enough_bytes = std::uint64_t{2} << 20;

bool has_enough_lines(std::string_view text) {
  constexpr int enough_lines = 1100;
  std::size_t end = 0;
  for (int line = 0; line < enough_lines; ++line) {
    end = text.find('\n', end) + 1;
    if (end == 0) return false;
  }
  return true;
}

}  // namespace

TextPrefix::TextPrefix(const InputBytes& bytes, const ReadOptions& options) : bytes_(bytes), buffer_(0) {
  read_more();
  refuse_other_encodings(options);
  constexpr std::string_view utf8_bom = "\xEF\xBB\xBF";
  if (text().starts_with(utf8_bom)) skip((bom_ = utf8_bom).size());
  for (std::uint64_t line = 0; line < options.skip.value_or(0); ++line) {
    while (first_line().empty() && read_more()) {
    }
    if (first_line().empty()) break;
    skip(first_line().size());
  }
  while (text().size() < enough_bytes && !has_enough_lines(text()) && read_more()) {
  }
}

std::string_view TextPrefix::text() const {
  CLEAVE_ASSERT(offset_ <= buffer_.size());
  std::string_view all = view_of(buffer_).substr(offset_);
  if (!is_whole() && all.ends_with('\r')) all.remove_suffix(1);
  return all;
}

std::string_view TextPrefix::first_line() const {
  const std::size_t end = text().find_first_of("\r\n");
  if (end == std::string_view::npos) return {};
  return text().substr(0, end + (text().substr(end).starts_with("\r\n") ? 2 : 1));
}

bool TextPrefix::read_more() {
  if (is_whole() || text().size() > longest_record) return false;
  bytes_.append(read_, std::min(std::max(read_, first_read), longest_record + 4 - text().size()), buffer_);
  read_ = buffer_.size();
  const std::string_view all = view_of(buffer_);
  if (is_whole() && !all.ends_with('\n') && !all.ends_with('\r')) {
    const std::size_t last = all.find_last_of("\r\n");
    buffer_.append(std::string_view(last == std::string_view::npos      ? "\n"
                                    : all[last] == '\r'                 ? "\r"
                                    : last > 0 && all[last - 1] == '\r' ? "\r\n"
                                                                        : "\n"));
  }
  return true;
}

void TextPrefix::refuse_other_encodings(const ReadOptions& options) const {
  const std::string_view start = text().substr(0, 64);
  const std::string name = printable(bytes_.input().name);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    fail(name, " is UTF-16; add ", option("encoding", "utf-16"));
  if (const TableFormat* format = format_of_bytes(start); format != nullptr && format->is_binary)
    fail(name, " is not text; add ", option("format", format->name));
  if (std::ranges::count(start, '\0') * 4 > std::ssize(start)) {
    fail(name, " is not UTF-8 text; ",
         options.encoding.empty() ? cat("if it is UTF-16, add ", option("encoding", "utf-16le"), " or utf-16be")
                                  : cat("check ", option("encoding")));
  }
}

}  // namespace cleave::core
