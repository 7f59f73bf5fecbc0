#include <bit>
#include <cstring>

#include "io/text/scanner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/unquote_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "io/text/words_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

HWY_INLINE bool has_quote(std::string_view text) {
  if (text.size() > word_bytes) return text.find('"') != std::string_view::npos;
  return (bits_where(text.data(), '"') & bits_within(text.size())) != 0;
}

/// Copies text with one quote for each pair. Returns the end of the copy, or null at a quote that is not doubled.
HWY_INLINE char* undouble(std::string_view text, char* out) {
  const auto copy = [&out](const char* from, const char* end) HWY_ATTR {
    std::memcpy(out, from, word_bytes);
    out += end - from;
  };
  for (const char* from = text.begin(); from < text.end();) {
    const char* word = from;
    const std::size_t size = std::min<std::size_t>(word_bytes, text.end() - word);
    for (std::uint64_t quotes = bits_where(word, '"') & bits_within(size); quotes != 0; quotes &= quotes - 1) {
      const char* second = word + std::countr_zero(quotes) + 1;
      if (second == text.end() || *second != '"') return nullptr;
      copy(std::exchange(from, second + 1), second);
      quotes &= quotes - 1;
    }
    if (from < word + size) copy(std::exchange(from, word + size), word + size);
  }
  return out;
}

std::size_t unquote_all(std::span<std::string_view> fields, char* scratch) {
  char* room = scratch;
  for (std::string_view& field : fields) {
    if (!field.starts_with('"')) continue;
    if (field.size() < 2 || field.back() != '"') [[unlikely]] {
      field = unquote(field, room);
      room += field.data() == room ? field.size() : 0;
    } else if (const std::string_view inside(field.data() + 1, field.size() - 2); !has_quote(inside)) {
      field = inside;
    } else if (char* end = undouble(inside, room)) {
      field = {std::exchange(room, end), end};
    }
  }
  return room - scratch;
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(unquote_all);

std::size_t unquote_all(std::span<std::string_view> fields, char* scratch) {
  return HWY_DYNAMIC_DISPATCH(unquote_all)(fields, scratch);
}

}  // namespace cleave::core
#endif
