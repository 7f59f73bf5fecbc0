// What vector scanners share: a word of text as a mask with one bit for each byte. Highway includes this once for each
// vector target, which is why it has a toggling guard.

#if defined(CLEAVE_WORD_BITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CLEAVE_WORD_BITS_INL_H
#undef CLEAVE_WORD_BITS_INL_H
#else
#define CLEAVE_WORD_BITS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A word is as many bytes as a mask has bits.
inline constexpr std::size_t word_bytes = 64;

/// One bit for each byte of a word that passes the test, which takes a vector of them and one of `operand`.
template <class Test>
HWY_INLINE std::uint64_t bits_of(const char* bytes, char operand, Test test) {
  const hn::CappedTag<std::uint8_t, word_bytes> tag;
  const auto other = hn::Set(tag, static_cast<std::uint8_t>(operand));
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < word_bytes; at += hn::Lanes(tag)) {
    const auto vector = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(bytes + at));
    std::uint64_t some = 0;
    hn::StoreMaskBits(tag, test(vector, other), reinterpret_cast<std::uint8_t*>(&some));
    bits |= some << at;
  }
  return bits;
}

HWY_INLINE std::uint64_t bits_where(const char* bytes, char wanted) {
  return bits_of(bytes, wanted, [](auto own, auto other) HWY_ATTR { return hn::Eq(own, other); });
}

HWY_INLINE std::uint64_t bits_up_to(const char* bytes, char largest) {
  return bits_of(bytes, static_cast<char>(largest + 1),
                 [](auto own, auto other) HWY_ATTR { return hn::Lt(own, other); });
}

/// The bits of a word's bytes that are text, where `size` bytes are left.
HWY_INLINE std::uint64_t bits_within(std::size_t size) {
  return size >= word_bytes ? ~std::uint64_t{0} : (std::uint64_t{1} << size) - 1;
}

/// Bit i becomes the parity of bits 0 to i.
HWY_INLINE std::uint64_t running_parity(std::uint64_t bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  const hn::Full128<std::uint64_t> tag;
  return hn::GetLane(hn::CLMulLower(hn::Set(tag, bits), hn::Set(tag, UINT64_MAX)));
#else
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

/// The place of the lowest bit, or some small number if there is none. std::countr_zero() would branch on that.
HWY_INLINE std::uint32_t lowest_bit(std::uint64_t bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return _tzcnt_u64(bits);
#else
  return __builtin_ctzll(bits | std::uint64_t{1} << 63);
#endif
}

/// Writes in groups, past the real count, so that the count decides few branches.
template <int Group, class Write>
HWY_INLINE void for_each_bit(std::uint64_t bits, Write write) {
  int index = 0;
  do {
#pragma GCC unroll 12
    for (int i = 0; i < Group; ++i, bits &= bits - 1) write(index + i, bits);
    index += Group;
  } while (bits != 0);
}

/// Room in the output is made once for this many bytes.
inline constexpr std::size_t stride = 4096;

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
