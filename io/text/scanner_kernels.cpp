// The vector code behind scanner.h.

#include <array>
#include <bit>
#include <tuple>

#include "io/text/scanner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/scanner_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "io/text/word_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

constexpr std::size_t stride_words = stride / word_bytes;

/// Marks the bytes that are in quotes, in the first words of a stride. `in_quotes` has all bits set if they start in
/// quotes, and is returned for their end.
HWY_INLINE std::uint64_t mark_quoted(const std::uint64_t* quotes, std::size_t words, std::uint64_t in_quotes,
                                     std::uint64_t* quoted) {
  static_assert(stride_words == 64);
  const hn::CappedTag<std::uint64_t, 8> tag;
  std::uint64_t odd_words = 0;
  for (std::size_t word = 0; word < words; word += hn::Lanes(tag)) {
    auto parity = hn::LoadU(tag, quotes + word);
#pragma GCC unroll 6
    for (int step = 0; step < 6; ++step) parity = hn::Xor(parity, hn::ShiftLeftSame(parity, 1 << step));
    hn::StoreU(parity, tag, quoted + word);
    std::uint64_t some = 0;
    hn::StoreMaskBits(tag, hn::TestBit(parity, hn::Set(tag, std::uint64_t{1} << 63)),
                      reinterpret_cast<std::uint8_t*>(&some));
    odd_words |= some << word;
  }
  const std::uint64_t ends_in_quotes = running_parity(odd_words) ^ in_quotes;
  const std::uint64_t starts_in_quotes = ends_in_quotes ^ odd_words;
  for (std::size_t word = 0; word < words; word += hn::Lanes(tag)) {
    const std::uint64_t some = starts_in_quotes >> word & bits_within(hn::Lanes(tag));
    const auto flips = hn::VecFromMask(tag, hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&some)));
    hn::StoreU(hn::Xor(hn::LoadU(tag, quoted + word), flips), tag, quoted + word);
  }
  return -(ends_in_quotes >> (words - 1) & 1);
}

/// Unless records are short, no half of a word has two line ends, and a lane can take each half.
using HalfTag = hn::CappedTag<std::uint32_t, 16>;
using Halves = hn::Vec<HalfTag>;
constexpr std::uint32_t half_bytes = word_bytes / 2;

HWY_INLINE Halves halves_at(const std::uint64_t* words, std::size_t half) {
  return hn::LoadU(HalfTag(), reinterpret_cast<const std::uint32_t*>(words) + half);
}

/// For a whole stride. Short vectors would gain nothing.
HWY_INLINE bool suits_halves(const std::uint64_t* words) {
  const HalfTag tag;
  if (hn::Lanes(tag) < 8) return false;
  Halves seconds = hn::Zero(tag);
  for (std::size_t half = 0; half < 2 * stride_words; half += hn::Lanes(tag)) {
    const Halves bits = halves_at(words, half);
    seconds = hn::Or(seconds, hn::And(bits, hn::Sub(bits, hn::Set(tag, 1))));
  }
  return hn::AllTrue(tag, hn::Eq(seconds, hn::Zero(tag)));
}

/// Writes the values of the halves that have a bit, and returns their count.
HWY_INLINE std::size_t keep_for_bits(Halves bits, Halves values, std::uint32_t* out) {
  const HalfTag tag;
  const auto has_bit = hn::Ne(bits, hn::Zero(tag));
  hn::StoreU(hn::Compress(values, has_bit), tag, out);
  return hn::CountTrue(tag, has_bit);
}

/// The place of each half's one bit, where the first half starts at `first`. As a float, the bit tells its exponent.
HWY_INLINE Halves places_of_bits(Halves bits, std::uint32_t first) {
  const HalfTag tag;
  const hn::Rebind<float, HalfTag> floats;
  const Halves number = hn::BitCast(tag, hn::ConvertTo(floats, hn::BitCast(hn::RebindToSigned<HalfTag>(), bits)));
  const Halves starts = hn::Add(hn::ShiftLeft<5>(hn::Iota(tag, 0)), hn::Set(tag, first - 127));
  return hn::Add(hn::ShiftRight<24>(hn::Add(number, number)), starts);
}

/// Each lane gains those before it.
HWY_INLINE Halves running_sums(Halves counts) {
  const HalfTag tag;
#pragma GCC unroll 4
  for (std::uint32_t step = 1; step < hn::MaxLanes(tag); step *= 2) {
    const Halves earlier = hn::And(hn::Sub(hn::Iota(tag, 0), hn::Set(tag, step)), hn::Set(tag, hn::Lanes(tag) - 1));
    const Halves moved = hn::TableLookupLanes(counts, hn::IndicesFromVec(tag, earlier));
    counts = hn::Add(counts, hn::IfThenZeroElse(hn::FirstN(tag, step), moved));
  }
  return counts;
}

/// Scans a stride of text at a time, in a few short loops over its words. One long loop would run out of registers.
class StrideScanner {
 public:
  HWY_INLINE StrideScanner(const Dialect& dialect, Marks& marks)
      : separator_(dialect.separator.empty() ? '\n' : dialect.separator[0]),
        has_quotes_(dialect.quotes),
        by_spaces_(dialect.by_spaces() ? ~std::uint64_t{0} : 0),
        marks_(marks) {
    boundaries_[0] = ~std::uint64_t{0};
  }

  /// False if the text is declined.
  bool scan(std::string_view text, std::uint32_t first, bool with_separators) {
    const std::size_t size = std::min(stride, text.size() - first);
    words_ = (size + word_bytes - 1) / word_bytes;
    if (may_skip_ && size == stride && skip_plain(text.data() + first)) {
      if (with_separators) std::fill_n(marks_.separator_bits.extend(words_), words_, 0);
      return true;
    }
    find_bytes(text.data() + first, size);
    follow_quotes();
    find_boundaries();
    const std::uint32_t separators_before = separator_count_;
    const bool has_many_lines = size == stride && lines_in_stride_ > 8;
    if (has_many_lines && suits_halves(&line_ends_[1])) {
      add_line_ends_by_halves(first);
    } else {
      add_line_ends(first);
    }
    // By now the masks have been stored, so reading them across words stalls nothing.
    if (!check_boundaries()) return false;
    if (with_separators) marks_.separator_bits.append({&separators_[1], words_});
    const std::size_t fields = lines_in_stride_ + separator_count_ - separators_before;
    may_skip_ = fields <= 4 && (boundaries_[words_] | closing_[words_]) >> 63 == 0;
    for (Words* bits : {&boundaries_, &closing_, &all_returns_, &returns_, &feeds_, &separators_})
      (*bits)[0] = (*bits)[words_];
    return true;
  }

  void finish(std::string_view text, bool with_separators) {
    marks_.is_ascii = with_separators && !is_beyond_ascii_;
    if (lone_returns_ == 0 && !text.ends_with('\r')) {
      marks_.record_ends = quoted_feeds_ == 0 ? RecordEnds::all_feeds : RecordEnds::unquoted_feeds;
      if (doubtful_starts_ == 0) marks_.plain_break_size = any_returns_ == 0 ? 1 : lone_feeds_ == 0 ? 2 : 0;
    }
    if (in_quotes_ == 0) return;
    // The last quote that starts a field is the open one; those after it are doubled.
    std::size_t open = text.rfind('"');
    while (open > 0 && text[open - 1] == '"') open = text.rfind('"', open - 2);
    marks_.open_quote = open;
  }

 private:
  /// A mask for each word from index 1. Index 0 has the last word of the stride before.
  using Words = std::array<std::uint64_t, 1 + stride_words>;

  /// Each bit, moved to the next byte's place.
  static HWY_INLINE std::uint64_t after(const Words& bits, std::size_t word) {
    return bits[word] << 1 | bits[word - 1] >> 63;
  }

  /// Inside a long field: whether a whole stride has no byte that matters.
  HWY_INLINE bool skip_plain(const char* text) {
    const hn::CappedTag<std::int8_t, word_bytes> tag;
    const auto separator = hn::Set(tag, static_cast<std::int8_t>(in_quotes_ != 0 ? '"' : separator_));
    const auto carriage_return = hn::Set(tag, in_quotes_ != 0 ? '"' : '\r');
    auto all_bits = hn::Zero(tag);
    for (const char* end = text + stride; text < end;) {
      auto found = hn::FirstN(tag, 0);
      for (const char* stop = text + 4 * word_bytes; text < stop; text += hn::Lanes(tag)) {
        const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::int8_t*>(text));
        __builtin_prefetch(text + stride);
        found = hn::Or(found, hn::Or(hn::Eq(bytes, hn::Set(tag, '"')), hn::Eq(bytes, hn::Set(tag, '\n'))));
        found = hn::Or(found, hn::Or(hn::Eq(bytes, separator), hn::Eq(bytes, carriage_return)));
        all_bits = hn::Or(all_bits, bytes);
      }
      if (!hn::AllFalse(tag, found)) return false;
    }
    is_beyond_ascii_ |= !hn::AllFalse(tag, hn::Lt(all_bits, hn::Zero(tag)));
    return true;
  }

  HWY_INLINE void find_bytes(const char* text, std::size_t size) {
    const hn::CappedTag<std::int8_t, word_bytes> tag;
    auto all_bits = hn::Zero(tag);
    const char separator = separator_;
    const auto find_in_word = [&](const char* bytes, std::size_t word) HWY_ATTR {
      const std::array found{bits_where(bytes, '"'), bits_where(bytes, '\r'), bits_where(bytes, '\n'),
                             bits_where(bytes, separator), bits_up_to(bytes, ' ')};
      for (std::size_t at = 0; at < word_bytes; at += hn::Lanes(tag))
        all_bits = hn::Or(all_bits, hn::LoadU(tag, reinterpret_cast<const std::int8_t*>(bytes + at)));
      std::tie(quotes_[word], all_returns_[word], feeds_[word], separators_[word], spaces_[word]) =
          std::tuple_cat(found);
    };
    const std::size_t whole = size / word_bytes;
    for (std::size_t word = 0; word < whole; ++word) {
      __builtin_prefetch(text + word * word_bytes + stride);
      find_in_word(text + word * word_bytes, word + 1);
    }
    if (whole < words_) {
      std::array<char, word_bytes> last{};
      std::memcpy(last.data(), text + whole * word_bytes, size % word_bytes);
      find_in_word(last.data(), words_);
      within_[words_] = bits_within(size % word_bytes);
    }
    is_beyond_ascii_ |= !hn::AllFalse(tag, hn::Lt(all_bits, hn::Zero(tag)));
    if (!has_quotes_) quotes_.fill(0);
  }

  HWY_INLINE void follow_quotes() {
    std::uint64_t any = 0;
    for (std::size_t word = 1; word <= words_; ++word) any |= quotes_[word];
    if (any == 0) return quoted_.fill(in_quotes_);
    in_quotes_ = mark_quoted(&quotes_[1], words_, in_quotes_, &quoted_[1]);
  }

  HWY_INLINE void find_boundaries() {
    const std::size_t words = words_;
    std::uint64_t quoted_feeds = 0;
    for (std::size_t word = 1; word <= words; ++word) {
      const std::uint64_t outside = ~quoted_[word] & within_[word];
      quoted_feeds |= feeds_[word] & quoted_[word];
      returns_[word] = all_returns_[word] & outside;
      feeds_[word] &= outside;
      separators_[word] &= outside & ~feeds_[word];
      boundaries_[word] = separators_[word] | returns_[word] | feeds_[word];
      closing_[word] = quotes_[word] & outside;
      line_ends_[word] = returns_[word] | (feeds_[word] & ~after(all_returns_, word));
    }
    quoted_feeds_ |= quoted_feeds;
  }

  /// Parity is right as long as every quote opens a field, closes one, or is doubled.
  HWY_INLINE bool check_boundaries() {
    const std::size_t words = words_;
    std::uint64_t irregular = 0;
    std::uint64_t stray_spaces = 0;
    std::uint64_t lone_returns = 0;
    std::uint64_t lone_feeds = 0;
    std::uint64_t any_returns = 0;
    std::uint64_t doubtful_starts = 0;
    for (std::size_t word = 1; word <= words; ++word) {
      const std::uint64_t field_starts = after(boundaries_, word);
      const std::uint64_t after_closing = after(closing_, word);
      const std::uint64_t after_returns = after(returns_, word);
      irregular |= quotes_[word] & quoted_[word] & ~(field_starts | after_closing);
      irregular |= after_closing & within_[word] & ~(boundaries_[word] | quotes_[word]);
      stray_spaces |= (separators_[word] & field_starts) | (after(separators_, word) & boundaries_[word]);
      lone_returns |= after_returns & ~feeds_[word] & within_[word];
      lone_feeds |= feeds_[word] & ~after_returns;
      any_returns |= returns_[word];
      doubtful_starts |= after(feeds_, word) & (spaces_[word] | separators_[word]) & within_[word];
    }
    lone_returns_ |= lone_returns;
    lone_feeds_ |= lone_feeds;
    any_returns_ |= any_returns;
    doubtful_starts_ |= doubtful_starts;
    return (irregular | (stray_spaces & by_spaces_)) == 0;
  }

  HWY_INLINE void add_line_ends(std::uint32_t first) {
    const std::size_t words = words_;
    std::array<std::uint32_t, std::tuple_size_v<Words>> separators_so_far;
    std::uint32_t separators = separator_count_;
    for (std::size_t word = 1; word <= words; ++word)
      separators_so_far[word] = separators += std::popcount(separators_[word]);
    separator_count_ = separators;

    const std::size_t before = marks_.line_ends.size();
    std::uint32_t* HWY_RESTRICT ends = marks_.line_ends.extend(stride);
    std::size_t count = 0;
    const auto add = [&]<int Group>(std::size_t word) HWY_ATTR {
      const auto at = static_cast<std::uint32_t>((word - 1) * word_bytes);
      for_each_bit<Group>(line_ends_[word],
                          [&](int i, std::uint64_t rest) HWY_ATTR { ends[count + i] = at + lowest_bit(rest); });
      count += std::popcount(line_ends_[word]);
    };
    for (std::size_t word = 1; word <= words && lines_in_stride_ <= 8; ++word) {
      if (line_ends_[word] != 0) add.template operator()<1>(word);
    }
    for (std::size_t word = 1; word <= words && lines_in_stride_ > 8; ++word)
      lines_in_stride_ <= 96 ? add.template operator()<2>(word) : add.template operator()<6>(word);
    lines_in_stride_ = count;
    marks_.line_ends.resize(before + count);

    std::uint32_t* HWY_RESTRICT separators_before = marks_.separators_before.extend(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t word = ends[i] / word_bytes;
      const std::uint64_t later = separators_[word + 1] >> ends[i] % word_bytes;
      separators_before[i] = separators_so_far[word + 1] - std::popcount(later);
      ends[i] += first;
    }
  }

  HWY_INLINE void add_line_ends_by_halves(std::uint32_t first) {
    const HalfTag tag;
    const std::size_t before = marks_.line_ends.size();
    std::uint32_t* ends = marks_.line_ends.extend(2 * stride_words);
    std::uint32_t* separators_before = marks_.separators_before.extend(2 * stride_words);
    const auto last_lane = hn::IndicesFromVec(tag, hn::Set(tag, hn::Lanes(tag) - 1));
    Halves earlier = hn::Set(tag, separator_count_);
    std::size_t count = 0;
    for (std::size_t half = 0; half < 2 * stride_words; half += hn::Lanes(tag)) {
      const Halves bits = halves_at(&line_ends_[1], half);
      const Halves separators = halves_at(&separators_[1], half);
      const Halves so_far = running_sums(hn::PopulationCount(separators));
      const Halves later = hn::PopulationCount(hn::And(separators, hn::Sub(hn::Zero(tag), bits)));
      keep_for_bits(bits, hn::Sub(hn::Add(earlier, so_far), later), separators_before + count);
      count += keep_for_bits(bits, places_of_bits(bits, first + half * half_bytes), ends + count);
      earlier = hn::Add(earlier, hn::TableLookupLanes(so_far, last_lane));
    }
    separator_count_ = hn::GetLane(earlier);
    lines_in_stride_ = count;
    marks_.line_ends.resize(before + count);
    marks_.separators_before.resize(before + count);
  }

  const char separator_;
  const bool has_quotes_;
  const std::uint64_t by_spaces_;
  Marks& marks_;

  std::size_t words_ = 0;
  Words quotes_{};
  /// Also those in quotes.
  Words all_returns_{};
  Words returns_{};
  Words feeds_{};
  Words separators_{};
  /// Also control characters.
  Words spaces_{};
  Words quoted_{};
  Words closing_{};
  Words boundaries_{};
  Words line_ends_{};
  /// The bytes that are text.
  Words within_ = [] {
    Words all;
    all.fill(~std::uint64_t{0});
    return all;
  }();

  std::uint32_t separator_count_ = 0;
  std::size_t lines_in_stride_ = 64;
  std::uint64_t in_quotes_ = 0;
  std::uint64_t quoted_feeds_ = 0;
  std::uint64_t lone_returns_ = 0;
  std::uint64_t lone_feeds_ = 0;
  std::uint64_t any_returns_ = 0;
  std::uint64_t doubtful_starts_ = 0;
  bool is_beyond_ascii_ = false;
  /// The last stride had few fields, and nothing carries over from it.
  bool may_skip_ = false;
};

bool scan_by_vectors(std::string_view text, const Dialect& dialect, bool with_separators, Marks& marks) {
  if (dialect.separator.size() > 1 || dialect.spaced) return false;
  marks.line_ends.reserve(text.size() / 32 + 2 * stride);
  marks.separators_before.reserve(text.size() / 32 + 2 * stride);
  if (with_separators) marks.separator_bits.reserve(text.size() / word_bytes + 1);
  StrideScanner scanner(dialect, marks);
  for (std::size_t first = 0; first < text.size(); first += stride) {
    if (!scanner.scan(text, first, with_separators)) return false;
  }
  scanner.finish(text, with_separators);
  return true;
}

void list_bits(std::span<const std::uint64_t> words, Array<std::uint32_t>& places) {
  std::size_t count = 0;
  for (const std::uint64_t word : words) count += std::popcount(word);
  places.resize(count);
  std::uint32_t* out = places.data();
  if (count <= 3 * words.size()) {
    for (std::uint32_t word = 0; word < words.size(); out += std::popcount(words[word++])) {
      for_each_bit<4>(words[word],
                      [&](int i, std::uint64_t rest) HWY_ATTR { out[i] = word * word_bytes + lowest_bit(rest); });
    }
    return;
  }
  const hn::CappedTag<std::uint32_t, 16> tag;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  auto candidates = hn::Iota(tag, 0);
  for (const std::uint64_t word : words) {
    __builtin_prefetch(out + 512, 1);
#pragma GCC unroll 8
    for (std::size_t bit = 0; bit < word_bytes; bit += lanes, candidates = hn::Add(candidates, hn::Set(tag, lanes))) {
      const std::uint64_t some = word >> bit & bits_within(lanes);
      hn::StoreU(hn::CompressBits(candidates, reinterpret_cast<const std::uint8_t*>(&some)), tag, out);
      out += std::popcount(some);
    }
  }
}

/// An unaligned load has at least so many bits from any place on.
constexpr std::uint32_t bits_in_a_load = 56;

void find_next_bits(const char* bits, std::uint32_t skipped, std::span<std::uint32_t> places) {
  const auto bits_from = [bits](std::uint32_t place) HWY_ATTR {
    return load_unaligned<std::uint64_t>(bits + place / 8) >> place % 8 & bits_within(bits_in_a_load);
  };
  for (std::uint32_t& found : places) {
    std::uint32_t place = found;
    std::uint32_t left = skipped;
    std::uint64_t word = bits_from(place);
    while (static_cast<std::uint32_t>(std::popcount(word)) <= left) {
      left -= std::popcount(word);
      word = bits_from(place += bits_in_a_load);
    }
    for (; left > 0; --left) word &= word - 1;
    found = place + lowest_bit(word);
  }
}

void find_previous_bits(const char* bits, std::span<std::uint32_t> places) {
  for (std::uint32_t& found : places) {
    std::uint32_t first = found;
    std::uint64_t word = 0;
    while (word == 0) {
      const std::uint32_t count = std::min(first, bits_in_a_load);
      first -= count;
      word = load_unaligned<std::uint64_t>(bits + first / 8) >> first % 8 & bits_within(count);
    }
    found = first + 63 - __builtin_clzll(word);
  }
}

template <int Group, bool SkipsQuoted = false>
bool find_feeds(std::string_view text, std::span<std::uint32_t> ends) {
  std::uint32_t* out = ends.data();
  std::uint64_t in_quotes = 0;
  alignas(cache_line) std::array<std::uint64_t, stride_words> feeds{};
  alignas(cache_line) std::array<std::uint64_t, stride_words> quotes{};
  for (std::uint32_t first = 0; first < text.size(); first += stride) {
    const std::size_t size = std::min(stride, text.size() - first);
    const std::size_t words = (size + word_bytes - 1) / word_bytes;
    for (std::size_t word = 0; word < words; ++word) {
      const char* bytes = text.data() + first + word * word_bytes;
      __builtin_prefetch(bytes + stride);
      feeds[word] = bits_where(bytes, '\n');
      if constexpr (SkipsQuoted) quotes[word] = bits_where(bytes, '"');
    }
    feeds[words - 1] &= bits_within(size - (words - 1) * word_bytes);
    if constexpr (SkipsQuoted) {
      in_quotes = mark_quoted(quotes.data(), words, in_quotes, quotes.data());
      for (std::size_t word = 0; word < stride_words; ++word) feeds[word] &= ~quotes[word];
    }
    if (Group <= 2 && words == stride_words && suits_halves(feeds.data())) {
      for (std::size_t half = 0; half < 2 * stride_words; half += hn::Lanes(HalfTag())) {
        const Halves bits = halves_at(feeds.data(), half);
        out += keep_for_bits(bits, places_of_bits(bits, first + 1 + half * half_bytes), out);
        if (out > ends.data() + ends.size()) return false;
      }
      continue;
    }
    for (std::uint32_t word = 0, at = first + 1; word < words; ++word, at += word_bytes) {
      const std::uint64_t bits = feeds[word];
      std::uint32_t* own = std::exchange(out, out + std::popcount(bits));
      if (out > ends.data() + ends.size()) return false;
      for_each_bit<Group>(bits, [&](int i, std::uint64_t rest) HWY_ATTR { own[i] = at + lowest_bit(rest); });
    }
  }
  return out == ends.data() + ends.size();
}

bool find_far_feeds(std::string_view text, std::span<std::uint32_t> ends) {
  std::size_t end = 0;
  for (std::uint32_t& own : ends) {
    own = end = text.find('\n', end) + 1;
    if (end == 0) return false;
  }
  return text.find('\n', end) == std::string_view::npos;
}

bool find_record_ends(std::string_view text, RecordEnds kind, std::span<std::uint32_t> ends) {
  const std::size_t length = text.size() / (ends.size() + 1);
  if (kind == RecordEnds::unquoted_feeds) return find_feeds<2, true>(text, ends);
  return length >= 1024 ? find_far_feeds(text, ends)
         : length >= 40 ? find_feeds<2>(text, ends)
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
HWY_EXPORT(list_bits);
HWY_EXPORT(find_next_bits);
HWY_EXPORT(find_previous_bits);

void list_separators(Marks& marks) {
  if (!marks.separator_bits.empty())
    HWY_DYNAMIC_DISPATCH(list_bits)(std::exchange(marks.separator_bits, {}), marks.separators);
}

void find_next_separators(const Marks& marks, std::uint32_t skipped, std::span<std::uint32_t> places) {
  HWY_DYNAMIC_DISPATCH(find_next_bits)(reinterpret_cast<const char*>(marks.separator_bits.data()), skipped, places);
}

void find_previous_separators(const Marks& marks, std::span<std::uint32_t> places) {
  HWY_DYNAMIC_DISPATCH(find_previous_bits)(reinterpret_cast<const char*>(marks.separator_bits.data()), places);
}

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
