#include <bit>

#include "io/text/scanner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/line_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "io/text/words_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

template <int Group>
bool find_feeds(std::string_view text, std::span<std::uint32_t> ends) {
  const bool are_long = text.size() > 8 * word_bytes * ends.size();
  std::size_t found = 0;
  for (std::uint32_t at = 0; at < text.size(); at += word_bytes) {
    const std::uint64_t feeds = bits_where(text.data() + at, '\n') & bits_within(text.size() - at);
    if (are_long && feeds == 0) continue;
    std::uint32_t* out = ends.data() + found;
    found += std::popcount(feeds);
    if (found > ends.size()) return false;
    for_each_bit<Group>(feeds, [&](int i, std::uint64_t rest) HWY_ATTR { out[i] = at + 1 + std::countr_zero(rest); });
  }
  return found == ends.size();
}

bool find_line_ends(std::string_view text, std::span<std::uint32_t> ends) {
  const std::size_t length = text.size() / (ends.size() + 1);
  return length >= 40   ? find_feeds<2>(text, ends)
         : length >= 18 ? find_feeds<4>(text, ends)
                        : find_feeds<12>(text, ends);
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(find_line_ends);

bool find_line_ends(std::string_view text, std::span<std::uint32_t> ends) {
  return HWY_DYNAMIC_DISPATCH(find_line_ends)(text, ends);
}

}  // namespace cleave::core
#endif
