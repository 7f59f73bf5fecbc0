#include "split/assignment.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/grouping_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

std::size_t find_rows_with(std::span<const std::uint32_t> numbers, std::uint32_t least, std::uint32_t count,
                           std::uint32_t* rows, const std::uint32_t* order) {
  const hn::CappedTag<std::uint32_t, padding / 4> tag;
  const auto lanes = static_cast<std::uint32_t>(hn::Lanes(tag));
  std::size_t found = 0;
  std::uint32_t row = 0;
  for (; row + lanes <= numbers.size(); row += lanes) {
    const auto matches = hn::Lt(hn::Sub(hn::LoadU(tag, &numbers[row]), hn::Set(tag, least)), hn::Set(tag, count));
    const auto own = order != nullptr ? hn::LoadU(tag, order + row) : hn::Add(hn::Iota(tag, 0), hn::Set(tag, row));
    hn::StoreU(hn::Compress(own, matches), tag, rows + found);
    found += hn::CountTrue(tag, matches);
  }
  for (; row < numbers.size(); ++row) {
    rows[found] = order != nullptr ? order[row] : row;
    found += numbers[row] - least < count ? 1 : 0;
  }
  return found;
}

/// A lane counts in fields of 4 bits, one for each number, which are emptied before they overflow.
std::array<std::uint32_t, few_numbers> count_few_numbers(std::span<const std::uint32_t> numbers) {
  constexpr std::size_t lanes = 16;
  constexpr std::size_t most_in_field = 15;
  std::array<std::array<std::uint32_t, lanes>, few_numbers> sums{};
  for (; numbers.size() >= most_in_field * lanes; numbers = numbers.subspan(most_in_field * lanes)) {
    const hn::CappedTag<std::uint32_t, lanes> tag;
    for (std::size_t lane = 0; lane < lanes; lane += hn::Lanes(tag)) {
      auto fields = hn::Zero(tag);
#pragma GCC unroll 5
      for (std::size_t i = lane; i < most_in_field * lanes; i += lanes)
        fields = hn::Add(fields, hn::Shl(hn::Set(tag, 1), hn::ShiftLeft<2>(hn::LoadU(tag, &numbers[i]))));
#pragma GCC unroll 8
      for (auto& own : sums) {
        hn::StoreU(hn::Add(hn::LoadU(tag, &own[lane]), hn::And(fields, hn::Set(tag, most_in_field))), tag, &own[lane]);
        fields = hn::ShiftRight<4>(fields);
      }
    }
  }
  std::array<std::uint32_t, few_numbers> counts{};
  for (std::size_t number = 0; number < few_numbers; ++number) {
    for (const std::uint32_t sum : sums[number]) counts[number] += sum;
  }
  for (const std::uint32_t number : numbers) ++counts[number];
  return counts;
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(find_rows_with);
HWY_EXPORT(count_few_numbers);

std::array<std::uint32_t, few_numbers> count_few_numbers(std::span<const std::uint32_t> numbers) {
  return HWY_DYNAMIC_DISPATCH(count_few_numbers)(numbers);
}

std::size_t find_rows_with(std::span<const std::uint32_t> numbers, std::uint32_t least, std::uint32_t count,
                           std::uint32_t* rows, const std::uint32_t* order) {
  return HWY_DYNAMIC_DISPATCH(find_rows_with)(numbers, least, count, rows, order);
}

}  // namespace cleave::core
#endif
