#include <bit>

#include "split/bit_planes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/bit_plane_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using PlaneTag = hn::CappedTag<std::uint32_t, 16>;

void extract_plane(std::span<const std::uint32_t> numbers, int plane, std::uint64_t* bits) {
  const PlaneTag tag;
  const auto own_bit = hn::Set(tag, 1U << plane);
  for (std::size_t first = 0; first < numbers.size(); first += 64) {
    std::uint64_t word = 0;
    for (std::size_t bit = 0; bit < 64 && first + bit < numbers.size(); bit += hn::Lanes(tag)) {
      std::uint64_t some = 0;
      hn::StoreMaskBits(tag, hn::TestBit(hn::LoadU(tag, &numbers[first + bit]), own_bit),
                        reinterpret_cast<std::uint8_t*>(&some));
      word |= some << bit;
    }
    bits[first / 64] = word;
  }
}

HWY_INLINE std::uint64_t deposit_in_word(std::uint64_t bits, std::uint64_t marks) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return _pdep_u64(bits, marks);
#else
  std::uint64_t word = 0;
  for (; marks != 0; marks &= marks - 1, bits >>= 1) word |= marks & -marks & -(bits & 1);
  return word;
#endif
}

void deposit_bits(const std::uint64_t* bits, std::span<const std::uint64_t> marks, std::uint64_t* out) {
  std::size_t used = 0;
  for (const std::uint64_t own : marks) {
    const std::uint64_t next = bits[used / 64] >> used % 64 | bits[used / 64 + 1] << 1 << (63 - used % 64);
    *out++ |= deposit_in_word(next, own);
    used += std::popcount(own);
  }
}

void join_planes(const std::uint64_t* planes, int count, std::span<std::uint32_t> numbers) {
  const PlaneTag tag;
  const std::size_t words = (numbers.size() + 63) / 64;
  for (std::size_t first = 0; first < numbers.size(); first += hn::Lanes(tag)) {
    auto some = hn::Zero(tag);
    for (int plane = 0; plane < count; ++plane) {
      const std::uint64_t bits = planes[plane * words + first / 64] >> first % 64 & ((1U << hn::Lanes(tag)) - 1);
      const auto is_set = hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&bits));
      some = hn::Or(some, hn::IfThenElseZero(is_set, hn::Set(tag, 1U << plane)));
    }
    hn::StoreU(some, tag, &numbers[first]);
  }
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(extract_plane);
HWY_EXPORT(deposit_bits);
HWY_EXPORT(join_planes);

void extract_plane(std::span<const std::uint32_t> numbers, int plane, std::uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(extract_plane)(numbers, plane, bits);
}

void deposit_bits(const std::uint64_t* bits, std::span<const std::uint64_t> marks, std::uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(deposit_bits)(bits, marks, out);
}

void join_planes(const std::uint64_t* planes, int count, std::span<std::uint32_t> numbers) {
  HWY_DYNAMIC_DISPATCH(join_planes)(planes, count, numbers);
}

}  // namespace cleave::core
#endif
