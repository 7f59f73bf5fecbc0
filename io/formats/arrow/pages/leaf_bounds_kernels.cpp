#include <cmath>
#include <limits>

#include "io/formats/arrow/pages/leaf_bounds.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/formats/arrow/pages/leaf_bounds_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Writes the least and the greatest, of which NaN is neither. Returns false if there is none.
template <class Number>
bool find_bounds(std::string_view bytes, char* out) {
  using Limits = std::numeric_limits<Number>;
  const hn::ScalableTag<Number> tag;
  const auto* numbers = reinterpret_cast<const Number*>(bytes.data());
  const std::size_t count = bytes.size() / sizeof(Number);
  auto lows = hn::Set(tag, Limits::has_infinity ? Limits::infinity() : Limits::max());
  auto highs = hn::Set(tag, Limits::has_infinity ? -Limits::infinity() : Limits::min());
  std::size_t i = 0;
  for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, numbers + i);
    lows = hn::IfThenElse(hn::Lt(some, lows), some, lows);
    highs = hn::IfThenElse(hn::Gt(some, highs), some, highs);
  }
  Number bounds[] = {hn::GetLane(hn::MinOfLanes(tag, lows)), hn::GetLane(hn::MaxOfLanes(tag, highs))};
  for (; i < count; ++i) {
    bounds[0] = numbers[i] < bounds[0] ? numbers[i] : bounds[0];
    bounds[1] = numbers[i] > bounds[1] ? numbers[i] : bounds[1];
  }
  // The format asks for -0.0 below and 0.0 above, whichever zero there is.
  if (bounds[0] == 0) bounds[0] = -Number{0};
  if (bounds[1] == 0) bounds[1] = 0;
  std::memcpy(out, bounds, sizeof bounds);
  return bounds[0] <= bounds[1];
}

bool find_number_bounds(const Leaf& leaf, std::string_view bytes, char* out) {
  const bool is_signed = leaf.order == Leaf::Order::is_signed;
  switch (leaf.type) {
    case Physical::int32:
      return is_signed ? find_bounds<std::int32_t>(bytes, out) : find_bounds<std::uint32_t>(bytes, out);
    case Physical::int64:
      return is_signed ? find_bounds<std::int64_t>(bytes, out) : find_bounds<std::uint64_t>(bytes, out);
    case Physical::float32: return find_bounds<float>(bytes, out);
    case Physical::float64: return find_bounds<double>(bytes, out);
    default: return false;
  }
}

}  // namespace
}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {
namespace {

HWY_EXPORT(find_number_bounds);

std::optional<std::pair<std::string, std::string>> text_bounds(const Leaf& leaf, const PlainValues& values) {
  constexpr std::size_t longest = 4096;
  const auto value = [&](std::size_t index) { return values.at(leaf, index).substr(leaf.width == 0 ? 4 : 0); };
  // Decimals are in two's complement, with the highest byte first.
  const auto is_before = [is_signed = leaf.order == Leaf::Order::is_signed](std::string_view a, std::string_view b) {
    return is_signed && ((a[0] ^ b[0]) & 0x80) != 0 ? (a[0] & 0x80) != 0 : a < b;
  };
  std::string_view least = value(0);
  std::string_view greatest = least;
  for (std::size_t i = 1; i < values.count(leaf); ++i) {
    least = std::min(least, value(i), is_before);
    greatest = std::max(greatest, value(i), is_before);
  }
  if (least.size() > longest || greatest.size() > longest) return std::nullopt;
  return std::pair(std::string(least), std::string(greatest));
}

}  // namespace

std::optional<std::pair<std::string, std::string>> bounds_of(const Leaf& leaf, const PlainValues& values) {
  if (leaf.order == Leaf::Order::none || values.count(leaf) == 0) return std::nullopt;
  if (leaf.type == Physical::boolean || leaf.type >= Physical::bytes) return text_bounds(leaf, values);
  char both[16];
  if (!HWY_DYNAMIC_DISPATCH(find_number_bounds)(leaf, values.bytes.view(), both)) return std::nullopt;
  return std::pair(std::string(both, leaf.width), std::string(both + leaf.width, leaf.width));
}

}  // namespace cleave::core
#endif
