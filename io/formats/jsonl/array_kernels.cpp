// The vector code behind array_scanner.h.

#include <bit>

#include "io/formats/jsonl/array_scanner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/formats/jsonl/array_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "io/text/word_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

/// Square brackets differ from curly ones in one bit.
HWY_INLINE std::uint64_t bracket_bits(const char* bytes) {
  const hn::CappedTag<std::uint8_t, word_bytes> tag;
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < word_bytes; at += hn::Lanes(tag)) {
    const auto curly = hn::Or(hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(bytes + at)), hn::Set(tag, 0x20));
    std::uint64_t some = 0;
    hn::StoreMaskBits(tag, hn::Or(hn::Eq(curly, hn::Set(tag, '{')), hn::Eq(curly, hn::Set(tag, '}'))),
                      reinterpret_cast<std::uint8_t*>(&some));
    bits |= some << at;
  }
  return bits;
}

/// The bytes that follow a run of an odd number of backslashes. Adding a run's first bit to the run carries into the
/// byte after it, and the run is odd if those two places differ in parity.
HWY_INLINE std::uint64_t escaped_bits(std::uint64_t backslashes, std::uint64_t& first_is_escaped) {
  constexpr std::uint64_t even_places = 0x5555555555555555;
  const std::uint64_t runs = backslashes & ~first_is_escaped;
  const std::uint64_t starts = runs & ~(runs << 1);
  const std::uint64_t after_even_starts = runs + (starts & even_places);
  const std::uint64_t after_odd_starts = runs + (starts & ~even_places);
  const std::uint64_t escaped = ((after_even_starts & ~even_places) | (after_odd_starts & even_places)) & ~runs;
  return escaped | std::exchange(first_is_escaped, after_odd_starts < runs ? 1 : 0);
}

/// The offsets of the bits that `wanted_in` gives for each word, from `from` on.
template <class WantedIn>
HWY_INLINE Array<std::uint32_t> offsets_where(std::string_view text, std::size_t from, WantedIn wanted_in) {
  Array<std::uint32_t> offsets;
  offsets.reserve(text.size() / 32);
  std::size_t count = 0;
  for (std::size_t first = from; first < text.size(); first += stride) {
    offsets.resize(count + stride + word_bytes);
    std::uint32_t* HWY_RESTRICT out = offsets.data();
    for (std::size_t at = first, last = std::min(first + stride, text.size()); at < last; at += word_bytes) {
      const std::uint64_t wanted = wanted_in(text.data() + at);
      for_each_bit<2>(wanted, [&](int index, std::uint64_t bits) {
        out[count + index] = static_cast<std::uint32_t>(at + lowest_bit(bits));
      });
      count += std::popcount(wanted);
    }
  }
  // The last word reaches into the padding.
  while (count > 0 && offsets[count - 1] >= text.size()) --count;
  offsets.resize(count);
  return offsets;
}

JsonBrackets find_json_brackets(std::string_view text, std::size_t from, bool in_string) {
  std::uint64_t first_is_escaped = 0;
  std::uint64_t in_quotes = in_string ? ~std::uint64_t{0} : 0;
  std::uint64_t quoted_brackets = 0;
  std::uint64_t last_quoted_brackets = 0;
  Array<std::uint32_t> offsets = offsets_where(text, from, [&](const char* word) HWY_ATTR {
    std::uint64_t quotes = bits_where(word, '"');
    if (const std::uint64_t backslashes = bits_where(word, '\\'); (backslashes | first_is_escaped) != 0)
      quotes &= ~escaped_bits(backslashes, first_is_escaped);
    const std::uint64_t quoted = running_parity(quotes) ^ in_quotes;
    in_quotes = -(quoted >> 63);
    const std::uint64_t brackets = bracket_bits(word);
    quoted_brackets |= std::exchange(last_quoted_brackets, brackets & quoted);
    return (brackets & ~quoted) | (bits_where(word, '\n') & quoted);
  });
  quoted_brackets |= last_quoted_brackets & bits_within((text.size() - from - 1) % word_bytes + 1);
  return {std::move(offsets), quoted_brackets != 0};
}

Array<std::uint32_t> find_all_brackets(std::string_view text) {
  return offsets_where(text, 0, [](const char* word) HWY_ATTR { return bracket_bits(word); });
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(find_json_brackets);
HWY_EXPORT(find_all_brackets);

Array<std::uint32_t> find_all_brackets(std::string_view text) { return HWY_DYNAMIC_DISPATCH(find_all_brackets)(text); }

JsonBrackets find_json_brackets(std::string_view text, std::size_t from, bool in_string) {
  return HWY_DYNAMIC_DISPATCH(find_json_brackets)(text, from, in_string);
}

}  // namespace cleave::core
#endif
