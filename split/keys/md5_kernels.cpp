// MD5 as RFC 1321 defines it.

#include <openssl/md5.h>

#include <array>

#include "base/array.h"
#include "split/keys/md5.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/keys/md5_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t texts_at_once = 128;
constexpr std::size_t longest_in_lanes = 247;
using Lanes = std::array<std::uint32_t, texts_at_once>;
using WordTag = hn::CappedTag<std::uint32_t, 16>;
using WordVector = hn::Vec<WordTag>;

using State = std::array<Lanes, 4>;

template <int Round, int Shift>
HWY_INLINE void step(WordVector& a, WordVector b, WordVector c, WordVector d, const std::uint32_t* words,
                     std::uint32_t sine) {
  const WordVector mixed = Round == 0   ? hn::Xor(d, hn::And(b, hn::Xor(c, d)))
                           : Round == 1 ? hn::Xor(c, hn::And(d, hn::Xor(b, c)))
                           : Round == 2 ? hn::Xor(b, hn::Xor(c, d))
                                        : hn::Xor(c, hn::Or(b, hn::Not(d)));
  const WordVector added = hn::Add(hn::Load(WordTag(), words), hn::Set(WordTag(), sine));
  a = hn::Add(b, hn::RotateRight<32 - Shift>(hn::Add(hn::Add(a, added), mixed)));
}

/// Each step of a text waits for the one before, so all texts take a few steps before any takes the next.
template <int Round, int First, int Second, int Third, int Fourth>
HWY_INLINE void round(State& state, const Lanes* words, std::size_t count) {
  const WordTag tag;
  for (int number = 0; number < 16; number += 4) {
    const auto word = [=](int i) HWY_ATTR {
      return words[(std::array{1, 5, 3, 7}[Round] * (number + i) + std::array{0, 1, 5, 0}[Round]) % 16].data();
    };
    const std::uint32_t* sines = &md5_sines[16 * Round + number];
    for (std::size_t lane = 0; lane < count; lane += hn::Lanes(tag)) {
      WordVector a = hn::Load(tag, &state[0][lane]);
      WordVector b = hn::Load(tag, &state[1][lane]);
      WordVector c = hn::Load(tag, &state[2][lane]);
      WordVector d = hn::Load(tag, &state[3][lane]);
      step<Round, First>(a, b, c, d, word(0) + lane, sines[0]);
      step<Round, Second>(d, a, b, c, word(1) + lane, sines[1]);
      step<Round, Third>(c, d, a, b, word(2) + lane, sines[2]);
      step<Round, Fourth>(b, c, d, a, word(3) + lane, sines[3]);
      hn::Store(a, tag, &state[0][lane]);
      hn::Store(b, tag, &state[1][lane]);
      hn::Store(c, tag, &state[2][lane]);
      hn::Store(d, tag, &state[3][lane]);
    }
  }
}

void add_blocks(const Lanes* words, std::size_t count, State& state) {
  alignas(64) State mixed = state;
  round<0, 7, 12, 17, 22>(mixed, words, count);
  round<1, 5, 9, 14, 20>(mixed, words, count);
  round<2, 4, 11, 16, 23>(mixed, words, count);
  round<3, 6, 10, 15, 21>(mixed, words, count);
  for (std::size_t i = 0; i < state.size(); ++i) {
    for (std::size_t lane = 0; lane < texts_at_once; ++lane) state[i][lane] += mixed[i][lane];
  }
}

std::uint32_t last_block_of(std::uint32_t length) { return (length + 8) / 64; }

/// The text is followed by a bit, by zeros, and by its length in bits. `longest` bounds the lengths.
void place_blocks(const char* const* starts, const Lanes& lengths, std::uint32_t longest, std::uint32_t block,
                  Lanes* words) {
  const std::uint32_t first = 64 * block;
  const std::uint32_t used = longest < first ? 0 : std::min(16U, (longest - first) / 4 + 1);
  for (std::uint32_t word = 0; word < used; word += 4) {
    for (std::size_t lane = 0; lane < texts_at_once; ++lane) {
      const char* bytes = starts[lane] + std::min(first, lengths[lane]) + 4 * word;
      for (std::uint32_t i = 0; i < 4; ++i) words[word + i][lane] = load_unaligned<std::uint32_t>(bytes + 4 * i);
    }
  }
  for (std::uint32_t word = 0; word < used; ++word) {
    for (std::size_t lane = 0; lane < texts_at_once; ++lane) {
      const auto left = static_cast<std::int32_t>(lengths[lane] - first - 4 * word);
      const std::uint32_t end = std::uint32_t{1} << (left & 3) * 8;
      const std::uint32_t ended = (words[word][lane] & (end - 1)) | end << 7;
      words[word][lane] = left >= 4 ? words[word][lane] : left >= 0 ? ended : 0;
    }
  }
  for (std::uint32_t word = used; word < 16; ++word) words[word].fill(0);
  for (std::size_t lane = 0; lane < texts_at_once; ++lane)
    words[14][lane] |= last_block_of(lengths[lane]) == block ? 8 * lengths[lane] : 0;
}

std::uint64_t prefix_of_long_text(std::string_view text) {
  std::array<unsigned char, MD5_DIGEST_LENGTH> digest{};
  MD5(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return __builtin_bswap64(load_unaligned<std::uint64_t>(digest.data())) >> 4;
}

void find_prefixes(std::span<const std::string_view> all, std::uint64_t* prefixes) {
  for (std::size_t first = 0; first < all.size(); first += texts_at_once, prefixes += texts_at_once) {
    const auto texts = all.subspan(first, std::min(texts_at_once, all.size() - first));
    std::array<const char*, texts_at_once> starts;
    starts.fill(texts.front().data());
    Lanes lengths{};
    for (std::size_t lane = 0; lane < texts.size(); ++lane) {
      starts[lane] = texts[lane].data();
      lengths[lane] = texts[lane].size() <= longest_in_lanes ? texts[lane].size() : 0;
    }
    std::uint32_t longest = 0;
    for (const std::uint32_t length : lengths) longest = std::max(longest, length);
    State state;
    for (int i = 0; const std::uint32_t start : {0x67452301U, 0xEFCDAB89U, 0x98BADCFEU, 0x10325476U})
      state[i++].fill(start);
    for (std::uint32_t block = 0; block <= last_block_of(longest); ++block) {
      alignas(64) std::array<Lanes, 16> words;
      place_blocks(starts.data(), lengths, longest, block, words.data());
      add_blocks(words.data(), texts.size(), state);
      for (std::size_t lane = 0; lane < texts.size(); ++lane) {
        const std::uint64_t prefix = __builtin_bswap64(std::uint64_t{state[1][lane]} << 32 | state[0][lane]) >> 4;
        if (block <= last_block_of(lengths[lane])) prefixes[lane] = prefix;
      }
    }
    for (std::size_t lane = 0; lane < texts.size(); ++lane) {
      if (texts[lane].size() > longest_in_lanes) prefixes[lane] = prefix_of_long_text(texts[lane]);
    }
  }
}

}  // namespace
}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(find_prefixes);

void md5_prefixes(std::span<const std::string_view> texts, std::uint64_t* prefixes) {
  HWY_DYNAMIC_DISPATCH(find_prefixes)(texts, prefixes);
}

}  // namespace cleave::core
#endif
