#include <type_traits>

#include "frame/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "frame/gather_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Code>
HWY_INLINE void gather_singly(const Code* HWY_RESTRICT codes, const std::uint32_t* HWY_RESTRICT rows, std::size_t count,
                              Code* HWY_RESTRICT out) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) out[i] = codes[rows[i]];
}

/// Where most rows are taken, in their order, a vector of them mostly lies within two vectors of the codes. Picking
/// from those is faster than a gather instruction. Returns how many rows it has done.
template <class Code>
std::size_t gather_neighbours(const Code* codes, std::size_t total, const std::uint32_t* rows, std::size_t count,
                              Code* out) {
  const hn::CappedTag<std::int32_t, 16> wide;
  const hn::Rebind<std::uint32_t, decltype(wide)> row_tag;
  const hn::Rebind<Code, decltype(wide)> narrow;
  const auto lanes = static_cast<std::uint32_t>(hn::Lanes(wide));
  if (lanes < 8 || count < 128 || rows[127] - rows[0] > 200) return 0;
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto steps = hn::Sub(hn::LoadU(row_tag, rows + i), hn::Set(row_tag, rows[i]));
    if (rows[i] + 2 * lanes > total || !hn::AllTrue(row_tag, hn::Lt(steps, hn::Set(row_tag, 2 * lanes)))) {
      gather_singly(codes, rows + i, lanes, out + i);
      continue;
    }
    const auto places = hn::IndicesFromVec(wide, hn::And(steps, hn::Set(row_tag, lanes - 1)));
    const auto is_near = hn::RebindMask(wide, hn::Lt(steps, hn::Set(row_tag, lanes)));
    const auto near = hn::LoadU(narrow, codes + rows[i]);
    const auto far = hn::LoadU(narrow, codes + rows[i] + lanes);
    if constexpr (std::is_same_v<Code, std::int32_t>) {
      hn::StoreU(hn::IfThenElse(is_near, hn::TableLookupLanes(near, places), hn::TableLookupLanes(far, places)), wide,
                 out + i);
    } else {
      const auto picked = hn::IfThenElse(is_near, hn::TableLookupLanes(hn::PromoteTo(wide, near), places),
                                         hn::TableLookupLanes(hn::PromoteTo(wide, far), places));
      hn::StoreU(hn::DemoteTo(narrow, picked), narrow, out + i);
    }
  }
  return i;
}

template <class Code>
void gather_as(const char* from, std::size_t total, const std::uint32_t* rows, std::size_t count, char* to) {
  const auto* codes = reinterpret_cast<const Code*>(from);
  auto* out = reinterpret_cast<Code*>(to);
  std::size_t done = 0;
  if constexpr (sizeof(Code) <= 4) done = gather_neighbours(codes, total, rows, count, out);
  gather_singly(codes, rows + done, count - done, out + done);
}

void gather_codes(const char* codes, int width, std::size_t total, const std::uint32_t* rows, std::size_t count,
                  char* out) {
  switch (width) {
    case 8: return gather_as<std::uint8_t>(codes, total, rows, count, out);
    case 16: return gather_as<std::uint16_t>(codes, total, rows, count, out);
    case 32: return gather_as<std::int32_t>(codes, total, rows, count, out);
    default: return gather_as<std::uint64_t>(codes, total, rows, count, out);
  }
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(gather_codes);

void gather_codes(const char* codes, int width, std::size_t total, const std::uint32_t* rows, std::size_t count,
                  char* out) {
  HWY_DYNAMIC_DISPATCH(gather_codes)(codes, width, total, rows, count, out);
}

}  // namespace cleave::core
#endif
