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

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(find_rows_with);

std::size_t find_rows_with(std::span<const std::uint32_t> numbers, std::uint32_t least, std::uint32_t count,
                           std::uint32_t* rows, const std::uint32_t* order) {
  return HWY_DYNAMIC_DISPATCH(find_rows_with)(numbers, least, count, rows, order);
}

}  // namespace cleave::core
#endif
