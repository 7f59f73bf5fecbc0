#include "frame/bundle_kernels.h"

#include <algorithm>
#include <array>

#include "base/array.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "frame/bundle_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Most are plain loops without branches, which the compiler turns into each target's vector code.
HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

/// The columns take turns on a few cache lines, so that all of them stream through memory at once.
constexpr std::size_t rows_in_turn = 128;
constexpr std::size_t rows_ahead = 4 * rows_in_turn;

using WordHalves = std::array<std::array<std::uint32_t, rows_in_turn>, 2>;

#if HWY_TARGET != HWY_SCALAR
/// One instruction looks a whole vector up in 16 entries.
HWY_INLINE void look_up_bytes(std::span<const std::uint8_t> table, const std::uint8_t* codes, std::size_t count,
                              std::uint8_t* out) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<std::uint8_t, padding> tag;
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, codes + i);
    const auto within = hn::And(some, hn::Set(tag, 15));
    auto found = hn::Zero(tag);
    for (std::size_t first = 0; first < table.size(); first += 16) {
      const auto is_here = hn::Eq(hn::Xor(some, within), hn::Set(tag, first));
      found = hn::IfThenElse(is_here, hn::TableLookupBytes(hn::LoadDup128(tag, &table[first]), within), found);
    }
    hn::Store(found, tag, out + i);
  }
}
#endif

template <class Code>
HWY_INLINE void add_field(const FieldSource& source, std::size_t first, std::size_t count, WordHalves& halves) {
  const Code* HWY_RESTRICT codes = reinterpret_cast<const Code*>(source.codes) + first;
  std::uint32_t* HWY_RESTRICT half = halves[source.lowest_bit / half_bits].data();
  const int lowest_bit = source.lowest_bit % half_bits;
  for (std::size_t i = 0; i < rows_in_turn; i += cache_line / sizeof(Code)) __builtin_prefetch(codes + rows_ahead + i);
#if HWY_TARGET != HWY_SCALAR
  if (sizeof(Code) == 1 && !source.byte_table.empty()) {
    alignas(cache_line) std::array<std::uint8_t, rows_in_turn> found;
    look_up_bytes(source.byte_table, reinterpret_cast<const std::uint8_t*>(codes), count, found.data());
    for (std::size_t i = 0; i < count; ++i) half[i] |= std::uint32_t{found[i]} << lowest_bit;
    return;
  }
#endif
  if (const std::uint32_t* HWY_RESTRICT table = source.table) {
    for (std::size_t i = 0; i < count; ++i) half[i] |= table[codes[i]] << lowest_bit;
    return;
  }
  const auto replaced = static_cast<std::common_type_t<Code, std::uint32_t>>(source.recoding.replaced);
  const auto replacement = static_cast<std::uint32_t>(source.recoding.replacement);
  const auto shift = static_cast<std::uint32_t>(source.recoding.shift);
  for (std::size_t i = 0; i < count; ++i)
    half[i] |= (codes[i] == replaced ? replacement : static_cast<std::uint32_t>(codes[i]) + shift) << lowest_bit;
}

void fill_bundle(std::span<const FieldSource> sources, std::span<std::uint64_t> words) {
  alignas(cache_line) WordHalves halves{};
  for (std::size_t first = 0; first < words.size(); first += rows_in_turn) {
    const std::size_t count = std::min(rows_in_turn, words.size() - first);
    for (const FieldSource& source : sources) {
      switch (source.recoding.old_width) {
        case 8: add_field<std::uint8_t>(source, first, count, halves); break;
        case 16: add_field<std::uint16_t>(source, first, count, halves); break;
        case 32: add_field<std::uint32_t>(source, first, count, halves); break;
        default: add_field<std::uint64_t>(source, first, count, halves);
      }
    }
    std::uint64_t* HWY_RESTRICT own = &words[first];
    for (std::size_t i = 0; i < count; ++i)
      own[i] = std::uint64_t{std::exchange(halves[1][i], 0)} << half_bits | std::exchange(halves[0][i], 0);
  }
}

template <class Code>
HWY_INLINE void take_field(const WordHalves& halves, std::size_t first, std::size_t count, const FieldTarget& target) {
  Code* HWY_RESTRICT codes = reinterpret_cast<Code*>(target.codes) + first;
  const std::uint32_t* HWY_RESTRICT half = halves[target.lowest_bit / half_bits].data();
  const int lowest_bit = target.lowest_bit % half_bits;
  const std::uint32_t mask = UINT32_MAX >> (half_bits - target.bits);
  for (std::size_t i = 0; i < rows_in_turn; i += cache_line / sizeof(Code))
    __builtin_prefetch(codes + rows_ahead + i, 1);
  for (std::size_t i = 0; i < count; ++i) codes[i] = static_cast<Code>(half[i] >> lowest_bit & mask);
}

void empty_bundle(const std::uint64_t* words, std::span<const std::uint32_t> rows,
                  std::span<const FieldTarget> targets) {
  alignas(cache_line) std::array<std::uint64_t, rows_in_turn> taken{};
  alignas(cache_line) WordHalves halves;
  for (std::size_t first = 0; first < rows.size(); first += rows_in_turn) {
    const std::size_t count = std::min(rows_in_turn, rows.size() - first);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) taken[i] = words[rows[first + i]];
    for (std::size_t i = 0; i < rows_in_turn; ++i) {
      halves[0][i] = static_cast<std::uint32_t>(taken[i]);
      halves[1][i] = static_cast<std::uint32_t>(taken[i] >> half_bits);
    }
    for (const FieldTarget& target : targets) {
      switch (target.width) {
        case 8: take_field<std::uint8_t>(halves, first, count, target); break;
        case 16: take_field<std::uint16_t>(halves, first, count, target); break;
        default: take_field<std::uint32_t>(halves, first, count, target);
      }
    }
  }
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(fill_bundle);
HWY_EXPORT(empty_bundle);

void fill_bundle(std::span<const FieldSource> sources, std::span<std::uint64_t> words) {
  HWY_DYNAMIC_DISPATCH(fill_bundle)(sources, words);
}

void empty_bundle(const std::uint64_t* words, std::span<const std::uint32_t> rows,
                  std::span<const FieldTarget> targets) {
  HWY_DYNAMIC_DISPATCH(empty_bundle)(words, rows, targets);
}

}  // namespace cleave::core
#endif
