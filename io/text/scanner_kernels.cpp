// The vector code behind scanner.h.

#include <bit>

#include "io/text/scanner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/scanner_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "io/text/word_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

/// Where the first word starts that holds one of the bytes, or else the last word before `end`.
template <class... Bytes>
HWY_INLINE std::uint32_t next_word_with(const char* text, std::uint32_t at, std::uint32_t end,
                                        std::uint64_t& beyond_ascii, Bytes... wanted) {
  for (; at + word_bytes < end && (bits_where(text + at, wanted) | ...) == 0; at += word_bytes)
    beyond_ascii |= bits_where<true>(text + at, 0);
  return at;
}

/// Moves each bit to the next byte's place, from word to word.
struct Carry {
  HWY_INLINE std::uint64_t after(std::uint64_t bits) { return bits << 1 | std::exchange(last, bits >> 63); }
  std::uint64_t last = 0;
};

template <bool WithSeparators>
bool scan_words(std::string_view text, const Dialect& dialect, Marks& marks) {
  const char separator = dialect.separator.empty() ? '\n' : dialect.separator[0];
  const std::uint64_t quotes_count = dialect.quotes ? ~std::uint64_t{0} : 0;
  const bool by_spaces = dialect.by_spaces();
  Carry boundary{1};
  Carry closing;
  Carry carriage_return;
  Carry space;
  std::uint64_t in_quotes = 0;
  std::uint32_t separator_count = 0;
  std::size_t records = 0;
  std::uint64_t beyond_ascii = 0;
  std::uint64_t quoted_feeds = 0;
  std::uint64_t lone_returns = 0;
  std::size_t fields_in_stride = stride;

  for (std::size_t first = 0; first < text.size(); first += stride) {
    marks.line_ends.resize(records + stride + word_bytes);
    marks.separators_before.resize(records + stride + word_bytes);
    if (WithSeparators) marks.separators.resize(separator_count + stride + word_bytes);
    std::uint32_t* HWY_RESTRICT line_ends = marks.line_ends.data();
    std::uint32_t* HWY_RESTRICT separators_before = marks.separators_before.data();
    std::uint32_t* HWY_RESTRICT positions = marks.separators.data();
    std::uint64_t irregular = 0;
    const bool has_long_fields = fields_in_stride <= stride / 512;
    const bool has_few_fields = fields_in_stride <= stride / 16;
    const std::size_t fields_before = records + separator_count;
    const auto last = static_cast<std::uint32_t>(std::min(first + stride, text.size()));
    for (auto at = static_cast<std::uint32_t>(first); at < last; at += word_bytes) {
      if (has_long_fields && (boundary.last | closing.last) == 0) {
        at = in_quotes != 0 ? next_word_with(text.data(), at, last, beyond_ascii, '"', '\n')
                            : next_word_with(text.data(), at, last, beyond_ascii, '"', '\r', '\n', separator);
      }
      const char* bytes = text.data() + at;
      const std::uint64_t real = bits_within(last - at);
      if (WithSeparators) beyond_ascii |= bits_where<true>(bytes, 0) & real;
      const std::uint64_t quotes = bits_where(bytes, '"') & quotes_count & real;
      const std::uint64_t quoted = running_parity(quotes) ^ in_quotes;
      in_quotes = -(quoted >> 63);
      const std::uint64_t outside = ~quoted & real;
      const std::uint64_t returns = bits_where(bytes, '\r') & outside;
      const std::uint64_t all_feeds = bits_where(bytes, '\n');
      const std::uint64_t feeds = all_feeds & outside;
      const std::uint64_t separators = bits_where(bytes, separator) & outside & ~feeds;
      const std::uint64_t boundaries = separators | returns | feeds;

      // Parity is right as long as every quote opens a field, closes one, or is doubled.
      const std::uint64_t field_starts = boundary.after(boundaries);
      const std::uint64_t after_closing = closing.after(quotes & ~quoted);
      irregular |= quotes & quoted & ~(field_starts | after_closing);
      irregular |= after_closing & real & ~(boundaries | quotes);
      if (by_spaces) irregular |= (separators & field_starts) | (space.after(separators) & boundaries);

      const std::uint64_t after_returns = carriage_return.after(returns);
      quoted_feeds |= all_feeds & quoted & real;
      lone_returns |= after_returns & ~feeds & real;
      const std::uint64_t ends = returns | (feeds & ~after_returns);
      for_each_bit<2>(ends, [&](int i, std::uint64_t rest) HWY_ATTR {
        line_ends[records + i] = at + std::countr_zero(rest);
        separators_before[records + i] = separator_count + std::popcount(separators & (rest ^ (rest - 1)));
      });
      records += std::popcount(ends);
      if (WithSeparators && separators != 0) {
        std::uint32_t* out = positions + separator_count;
        const auto write = [&](int i, std::uint64_t rest) HWY_ATTR { out[i] = at + std::countr_zero(rest); };
        has_few_fields ? for_each_bit<4>(separators, write) : for_each_bit<12>(separators, write);
      }
      separator_count += std::popcount(separators);
    }
    if (irregular != 0) return false;
    fields_in_stride = records + separator_count - fields_before;
  }
  marks.is_ascii = WithSeparators && beyond_ascii == 0;
  if (lone_returns == 0 && !text.ends_with('\r'))
    marks.record_ends = quoted_feeds == 0 ? RecordEnds::all_feeds : RecordEnds::unquoted_feeds;
  marks.line_ends.resize(records);
  marks.separators_before.resize(records);
  marks.separators.resize(WithSeparators ? separator_count : 0);
  if (in_quotes != 0) {
    // The last quote that starts a field is the open one; those after it are doubled.
    std::size_t open = text.rfind('"');
    while (open > 0 && text[open - 1] == '"') open = text.rfind('"', open - 2);
    marks.open_quote = open;
  }
  return true;
}

bool scan_by_vectors(std::string_view text, const Dialect& dialect, bool with_separators, Marks& marks) {
  if (dialect.separator.size() > 1 || dialect.spaced) return false;
  marks.line_ends.reserve(text.size() / 32 + 2 * stride);
  marks.separators_before.reserve(text.size() / 32 + 2 * stride);
  if (!with_separators) return scan_words<false>(text, dialect, marks);
  marks.separators.reserve(text.size() / 4 + 2 * stride);
  return scan_words<true>(text, dialect, marks);
}

template <int Group, bool SkipsQuoted = false>
bool find_feeds(std::string_view text, std::span<std::uint32_t> ends) {
  const bool are_long = text.size() > 8 * word_bytes * ends.size();
  std::size_t found = 0;
  std::uint64_t in_quotes = 0;
  for (std::uint32_t at = 0; at < text.size(); at += word_bytes) {
    std::uint64_t feeds = bits_where(text.data() + at, '\n') & bits_within(text.size() - at);
    if constexpr (SkipsQuoted) {
      const std::uint64_t quoted = running_parity(bits_where(text.data() + at, '"')) ^ in_quotes;
      in_quotes = -(quoted >> 63);
      feeds &= ~quoted;
    }
    if (are_long && feeds == 0) continue;
    std::uint32_t* out = ends.data() + found;
    found += std::popcount(feeds);
    if (found > ends.size()) return false;
    for_each_bit<Group>(feeds, [&](int i, std::uint64_t rest) HWY_ATTR { out[i] = at + 1 + std::countr_zero(rest); });
  }
  return found == ends.size();
}

bool find_record_ends(std::string_view text, RecordEnds kind, std::span<std::uint32_t> ends) {
  if (kind == RecordEnds::unquoted_feeds) return find_feeds<2, true>(text, ends);
  const std::size_t length = text.size() / (ends.size() + 1);
  return length >= 40   ? find_feeds<2>(text, ends)
         : length >= 18 ? find_feeds<4>(text, ends)
                        : find_feeds<12>(text, ends);
}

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

HWY_EXPORT(scan_by_vectors);
HWY_EXPORT(find_record_ends);
HWY_EXPORT(unquote_all);

bool scan_by_vectors(std::string_view text, const Dialect& dialect, bool with_separators, Marks& marks) {
  return HWY_DYNAMIC_DISPATCH(scan_by_vectors)(text, dialect, with_separators, marks);
}

bool find_record_ends(std::string_view text, RecordEnds kind, std::span<std::uint32_t> ends) {
  return HWY_DYNAMIC_DISPATCH(find_record_ends)(text, kind, ends);
}

std::size_t unquote_all(std::span<std::string_view> fields, char* scratch) {
  return HWY_DYNAMIC_DISPATCH(unquote_all)(fields, scratch);
}

}  // namespace cleave::core
#endif
