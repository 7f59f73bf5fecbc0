#include "split/text/normalizer.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/assert.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "split/text/text_kernels.h"

namespace cleave::core {
namespace {

constexpr auto nfkc = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPAT | UTF8PROC_COMPOSE);
/// No character decomposes or folds into more. The longest, U+FDFA, has 18.
constexpr std::size_t longest_mapping = 32;
/// One before the first trailing consonant of Hangul. Older releases of utf8proc drop it after a syllable.
constexpr std::int32_t hangul_trailing_base = 0x11A7;

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

int combining_class(std::int32_t code_point) {
  return code_point < 0x300 ? 0 : utf8proc_get_property(code_point)->combining_class;
}

bool is_in_words(std::int32_t code_point) {
  const utf8proc_category_t category = utf8proc_category(code_point);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

std::size_t map_code_point(std::int32_t code_point, utf8proc_option_t options, std::int32_t* out) {
  int unused = 0;
  return static_cast<std::size_t>(utf8proc_decompose_char(code_point, out, longest_mapping, options, &unused));
}

void decompose(std::string_view text, Array<std::int32_t>& out) {
  out.clear();
  while (!text.empty()) {
    std::int32_t code_point = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code_point);
    if (size < 0) {
      code_point = static_cast<unsigned char>(text.front());
      size = 1;
    }
    text.remove_prefix(size);
    out.reserve(out.size() + longest_mapping);
    out.resize(out.size() + map_code_point(code_point, nfkc, out.end()));
  }
}

/// The canonical order. utf8proc's own sort is quadratic in a run of marks.
void order_marks(std::span<std::int32_t> code_points) {
  for (auto begin = code_points.begin(); begin != code_points.end();) {
    const auto end = std::ranges::find(begin, code_points.end(), 0, combining_class);
    if (end - begin > 1) std::ranges::stable_sort(begin, end, {}, combining_class);
    begin = std::max(end, begin + 1);
  }
}

void compose(Array<std::int32_t>& code_points) {
  std::int32_t* out = code_points.begin();
  for (std::int32_t* begin = out; begin != code_points.end();) {
    std::int32_t* end = std::find(begin + 1, code_points.end(), hangul_trailing_base);
    const utf8proc_ssize_t size = utf8proc_normalize_utf32(begin, end - begin, nfkc);
    out = out == begin ? out + size : std::copy(begin, begin + size, out);
    begin = end;
  }
  code_points.resize(out - code_points.begin());
}

}  // namespace

std::string unicode_version() { return utf8proc_unicode_version(); }

std::string_view Normalizer::operator()(std::string_view text) {
  // Shorter runs of ASCII, such as the spaces between words of another script, are not worth leaving the plain path.
  constexpr std::size_t shortest_run = 8;
  out_.clear();
  while (!text.empty()) {
    // Nothing composes with the character before an ASCII one, but a mark may compose with the last of a run.
    const std::size_t ascii = ascii_prefix(text);
    const std::size_t quick = ascii == text.size() || ascii == 0 ? ascii : ascii - 1;
    append_ascii(text.substr(0, quick));
    text.remove_prefix(quick);

    std::size_t end = 0;
    std::size_t run = 0;
    for (; end < text.size() && run < shortest_run; ++end) run = is_ascii(text[end]) ? run + 1 : 0;
    append_unicode(text.substr(0, end - run));
    text.remove_prefix(end - run);
  }
  return finish();
}

std::string_view Normalizer::operator()(const DataType& type, const Values& values, std::size_t row) {
  if (is_missing(values, row)) return empty_text();
  if (type.kind == Type::text) return (*this)(values.texts[row]);
  spelled_.clear();
  append_text(type, values, row, spelled_);
  return (*this)(view_of(spelled_));
}

std::string_view Normalizer::plainly(std::string_view text) {
  out_.clear();
  append_unicode(text);
  return finish();
}

void Normalizer::append_ascii(std::string_view text) {
  out_.reserve(out_.size() + text.size());
  out_.resize(normalize_ascii(text, is_after_word(), out_.end()) - out_.begin());
}

void Normalizer::append_unicode(std::string_view text) {
  if (text.empty()) return;
  decompose(text, code_points_);
  order_marks(code_points_);
  compose(code_points_);
  std::array<std::int32_t, longest_mapping> folded{};
  for (const std::int32_t code_point : code_points_) {
    for (const std::int32_t one :
         std::span(folded).first(map_code_point(code_point, UTF8PROC_CASEFOLD, folded.data()))) {
      if (is_in_words(one)) {
        out_.reserve(out_.size() + 4);
        out_.resize(out_.size() + utf8proc_encode_char(one, reinterpret_cast<std::uint8_t*>(out_.end())));
      } else if (is_after_word()) {
        out_.push_back(' ');
      }
    }
  }
}

std::string_view Normalizer::finish() {
  if (!out_.empty() && out_.back() == ' ') out_.resize(out_.size() - 1);
  return view_of(out_);
}

Buffer normalize_chunk(const Buffer& chunk) {
  Factors factors = factor(chunk);
  Values& values = factors.values;
  CLEAVE_ASSERT(values.storage == Storage::bytes);
  Normalizer normalize;
  Array<char> bytes(0);
  Array<std::size_t> ends;
  for (const std::string_view text : values.texts) {
    bytes.append(normalize(text));
    ends.push_back(bytes.size());
  }
  for (std::size_t i = 0, begin = 0; i < ends.size(); begin = ends[i++])
    values.texts[i] = {bytes.data() + begin, ends[i] - begin};
  return factors.choices.empty() ? encode(values) : encode(values.gather(factors.choices));
}

}  // namespace cleave::core
