#include "frame/json_text.h"

#include <charconv>

#include "base/hash.h"
#include "base/text.h"
#include "frame/value_order.h"
#include "frame/value_text.h"

namespace cleave::core {
namespace {

constexpr std::string_view escaped = "\"\\\b\f\n\r\t/";
constexpr std::string_view escapes = "\"\\bfnrt/";

bool needs_escape(char letter) { return static_cast<unsigned char>(letter) < ' ' || letter == '"' || letter == '\\'; }

/// Takes `\uXXXX` off the front.
std::optional<char32_t> take_unit(std::string_view& text) {
  unsigned unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u") ||
      std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr != &text[2] + 4)
    return std::nullopt;
  text.remove_prefix(6);
  return unit;
}

char* write_utf8(char32_t point, char* out) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(more == 0 ? point : 0xFF80 >> more | point >> 6 * more);
  for (int i = more; i-- > 0;) *out++ = static_cast<char>(0x80 | (point >> 6 * i & 0x3F));
  return out;
}

}  // namespace

void append_json_string(std::string_view text, Array<char>& out) {
  out.push_back('"');
  for (const auto* special = std::ranges::find_if(text, needs_escape); special != text.end();
       special = std::ranges::find_if(text, needs_escape)) {
    out.append({text.begin(), special});
    const std::size_t known = escaped.find(*special);
    out.append(known != std::string_view::npos ? cat("\\", escapes[known]) : "\\u" + hex_text(*special).substr(12));
    text = {special + 1, text.end()};
  }
  out.append(text);
  out.push_back('"');
}

void append_json_value(const DataType& type, const Values& values, std::size_t row, std::string_view column,
                       Array<char>& out) {
  using namespace std::string_view_literals;
  if (is_missing(values, row)) return out.append("null"sv);
  if (type.kind == Type::text || type.kind == Type::binary) {
    if (type.kind == Type::binary && !is_utf8(values.texts[row])) {
      fail("column ", quote(column),
           " holds bytes that are not UTF-8, which JSON cannot; write Parquet, or leave it out with ",
           option("columns"));
    }
    return append_json_string(values.texts[row], out);
  }
  // JSON has no infinity. This is the spelling of Python, which most readers take.
  if (type.kind == Type::floating && std::isinf(values.floats[row]))
    return out.append(values.floats[row] < 0 ? "-Infinity"sv : "Infinity"sv);
  const bool bare = type.is_number() || type.kind == Type::boolean;
  const std::size_t start = out.size();
  if (!bare) out.push_back('"');
  append_text(type, values, row, out);
  if (!bare) out.push_back('"');
  if (type.kind == Type::floating && view_of(out).find_first_of(".e", start) == std::string_view::npos)
    out.append(".0"sv);
}

std::optional<std::string_view> unescape_json(std::string_view content, char* scratch) {
  if (content.find('\\') == std::string_view::npos) return content;
  char* out = scratch;
  for (std::size_t slash = content.find('\\'); slash != std::string_view::npos; slash = content.find('\\')) {
    out = std::copy_n(content.data(), slash, out);
    content.remove_prefix(slash);
    if (const std::size_t known = content.size() > 1 ? escapes.find(content[1]) : std::string_view::npos;
        known != std::string_view::npos) {
      *out++ = escaped[known];
      content.remove_prefix(2);
      continue;
    }
    auto point = take_unit(content);
    if (!point) return std::nullopt;
    std::string_view rest = content;
    if (const auto low = take_unit(rest); *point >> 10 == 0x36 && low && *low >> 10 == 0x37) {
      point = 0x10000 + ((*point & 0x3FF) << 10 | (*low & 0x3FF));
      content = rest;
    }
    // Half of a pair is no character. Scraped text has such halves, where it was cut.
    out = write_utf8(*point >> 11 == 0x1B ? 0xFFFD : *point, out);
  }
  return std::string_view(scratch, std::ranges::copy(content, out).out);
}

}  // namespace cleave::core
