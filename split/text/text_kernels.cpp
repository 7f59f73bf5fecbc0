#include "split/text/text_kernels.h"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/text/text_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Text goes in strides of as many bytes as a mask has bits.
constexpr std::size_t stride_bytes = 64;
using ByteTag = hn::CappedTag<std::int8_t, stride_bytes>;

/// One bit for each byte of a stride that passes the test.
template <class Test>
HWY_INLINE std::uint64_t bits_where(const char* bytes, Test test) {
  const ByteTag tag;
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < stride_bytes; at += hn::Lanes(tag)) {
    std::uint64_t some = 0;
    hn::StoreMaskBits(tag, test(hn::LoadU(tag, reinterpret_cast<const std::int8_t*>(bytes + at))),
                      reinterpret_cast<std::uint8_t*>(&some));
    bits |= some << at;
  }
  return bits;
}

HWY_INLINE std::uint64_t space_bits(const char* bytes) {
  return bits_where(bytes, [](auto vector) HWY_ATTR { return hn::Eq(vector, hn::Set(ByteTag(), ' ')); });
}

HWY_INLINE std::uint64_t lowest_bits(std::size_t count) {
  return count >= 64 ? UINT64_MAX : (std::uint64_t{1} << count) - 1;
}

std::size_t ascii_prefix(std::string_view text) {
  const auto is_negative = [](auto vector) HWY_ATTR { return hn::Lt(vector, hn::Zero(ByteTag())); };
  for (std::size_t at = 0; at < text.size(); at += stride_bytes) {
    if (const std::uint64_t others = bits_where(text.data() + at, is_negative))
      return std::min(text.size(), at + std::countr_zero(others));
  }
  return text.size();
}

/// Letters become lower case, digits stay, and all else becomes a space.
HWY_INLINE void fold_stride(const char* bytes, char* out) {
  const ByteTag tag;
  const auto space = hn::Set(tag, ' ');
#pragma GCC unroll 4
  for (std::size_t at = 0; at < stride_bytes; at += hn::Lanes(tag)) {
    const auto given = hn::LoadU(tag, reinterpret_cast<const std::int8_t*>(bytes + at));
    const auto lower = hn::Or(given, space);
    const auto is_letter = hn::And(hn::Gt(lower, hn::Set(tag, 'a' - 1)), hn::Lt(lower, hn::Set(tag, 'z' + 1)));
    const auto is_digit = hn::And(hn::Gt(given, hn::Set(tag, '0' - 1)), hn::Lt(given, hn::Set(tag, '9' + 1)));
    hn::StoreU(hn::IfThenElse(hn::Or(is_letter, is_digit), lower, space), tag,
               reinterpret_cast<std::int8_t*>(out + at));
  }
}

char* normalize_ascii(std::string_view text, bool after_word, char* out) {
  char folded[2 * stride_bytes] = {};
  std::uint64_t space_before = after_word ? 0 : 1;
  for (std::size_t at = 0; at < text.size(); at += stride_bytes) {
    const std::size_t size = std::min(stride_bytes, text.size() - at);
    fold_stride(text.data() + at, folded);
    const std::uint64_t spaces = space_bits(folded);
    std::size_t from = 0;
    for (std::uint64_t extra = spaces & (spaces << 1 | space_before) & lowest_bits(size); extra != 0;
         extra &= extra - 1) {
      const auto dropped = static_cast<std::size_t>(std::countr_zero(extra));
      std::memcpy(out, folded + from, stride_bytes);
      out += dropped - from;
      from = dropped + 1;
    }
    std::memcpy(out, folded + from, stride_bytes);
    out += size - from;
    space_before = spaces >> 63;
  }
  return out;
}

std::size_t find_word_starts(std::string_view text, std::uint32_t* starts) {
  std::size_t found = 0;
  for (std::size_t at = 0; at < text.size(); at += stride_bytes) {
    std::uint64_t spaces = space_bits(text.data() + at) & lowest_bits(text.size() - at);
    std::uint32_t* next = starts + found;
    found += std::popcount(spaces);
    // It writes past the real count, so that the count decides few branches.
    do {
#pragma GCC unroll 12
      for (int i = 0; i < 12; ++i, spaces &= spaces - 1)
        *next++ = static_cast<std::uint32_t>(at + std::countr_zero(spaces) + 1);
    } while (spaces != 0);
  }
  return found;
}

void hash_short_shingles(const char* text, std::size_t length, std::size_t count, std::uint64_t* hashes) {
  const hn::CappedTag<std::uint32_t, 8> tag;
  const hn::Rebind<std::uint8_t, decltype(tag)> byte_tag;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text);
  const auto four_bytes = [&](const std::uint8_t* from) HWY_ATTR {
    const auto byte = [&](int offset) HWY_ATTR { return hn::PromoteTo(tag, hn::LoadU(byte_tag, from + offset)); };
    return hn::Or(hn::Or(byte(0), hn::ShiftLeft<8>(byte(1))),
                  hn::Or(hn::ShiftLeft<16>(byte(2)), hn::ShiftLeft<24>(byte(3))));
  };
  const std::uint64_t mask = lowest_bits(8 * length);
  for (std::size_t at = 0; at < count; at += hn::Lanes(tag)) {
    auto low = hn::And(four_bytes(bytes + at), hn::Set(tag, static_cast<std::uint32_t>(mask)));
    auto high = hn::And(four_bytes(bytes + at + 4), hn::Set(tag, static_cast<std::uint32_t>(mask >> 32)));
#pragma GCC unroll 3
    for (const std::uint32_t key : shingle_round_keys) {
      auto hash = hn::Mul(hn::Xor(low, hn::Set(tag, key)), hn::Set(tag, shingle_multipliers[0]));
      hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<15>(hash)), hn::Set(tag, shingle_multipliers[1]));
      hash = hn::Xor(hn::Xor(hash, high), hn::ShiftRight<13>(hash));
      high = low;
      low = hash;
    }
    hn::StoreInterleaved2(low, high, tag, reinterpret_cast<std::uint32_t*>(hashes + at));
  }
}

void least_products(std::span<const std::uint64_t> hashes, std::span<const std::uint32_t> multipliers,
                    std::uint32_t* least) {
  const hn::CappedTag<std::uint32_t, 8> tag;
  const std::size_t lanes = hn::Lanes(tag);
  for (std::size_t at = 0; at < multipliers.size(); at += 2 * lanes) {
    const auto first = hn::LoadU(tag, multipliers.data() + at);
    const auto second = hn::LoadU(tag, multipliers.data() + at + lanes);
    auto first_least = hn::Set(tag, UINT32_MAX);
    auto second_least = first_least;
    for (const std::uint64_t hash : hashes) {
      const auto value = hn::Set(tag, static_cast<std::uint32_t>(hash));
      first_least = hn::Min(first_least, hn::Mul(value, first));
      second_least = hn::Min(second_least, hn::Mul(value, second));
    }
    hn::StoreU(first_least, tag, least + at);
    hn::StoreU(second_least, tag, least + at + lanes);
  }
}

std::uint32_t folded_distance(std::span<const std::uint64_t> shorter, std::span<const std::uint64_t> longer) {
  std::uint32_t distance = 0;
  if (shorter.size() == longer.size()) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < shorter.size(); ++i) distance += std::popcount(shorter[i] ^ longer[i]);
    return distance;
  }
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::uint64_t word = shorter[i];
    for (std::size_t j = i; j < longer.size(); j += shorter.size()) word ^= longer[j];
    distance += std::popcount(word);
  }
  return distance;
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(ascii_prefix);
HWY_EXPORT(normalize_ascii);
HWY_EXPORT(find_word_starts);
HWY_EXPORT(hash_short_shingles);
HWY_EXPORT(least_products);
HWY_EXPORT(folded_distance);

std::size_t ascii_prefix(std::string_view text) { return HWY_DYNAMIC_DISPATCH(ascii_prefix)(text); }

char* normalize_ascii(std::string_view text, bool after_word, char* out) {
  return HWY_DYNAMIC_DISPATCH(normalize_ascii)(text, after_word, out);
}

std::size_t find_word_starts(std::string_view text, std::uint32_t* starts) {
  return HWY_DYNAMIC_DISPATCH(find_word_starts)(text, starts);
}

void hash_short_shingles(const char* text, std::size_t length, std::size_t count, std::uint64_t* hashes) {
  HWY_DYNAMIC_DISPATCH(hash_short_shingles)(text, length, count, hashes);
}

void least_products(std::span<const std::uint64_t> hashes, std::span<const std::uint32_t> multipliers,
                    std::uint32_t* least) {
  HWY_DYNAMIC_DISPATCH(least_products)(hashes, multipliers, least);
}

std::uint32_t folded_distance(std::span<const std::uint64_t> shorter, std::span<const std::uint64_t> longer) {
  return HWY_DYNAMIC_DISPATCH(folded_distance)(shorter, longer);
}

}  // namespace cleave::core
#endif
