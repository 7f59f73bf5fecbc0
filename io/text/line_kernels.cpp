#include <bit>

#include "io/text/scanner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/line_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "io/text/words_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

template <int Group, bool SkipsQuoted = false>
bool find_feeds(std::string_view text, std::span<std::uint32_t> ends) {
  const bool are_long = text.size() > 8 * word_bytes * ends.size();
  std::size_t found = 0;
  std::uint64_t in_quotes = 0;
  for (std::uint32_t at = 0; at < text.size(); at += word_bytes) {
    std::uint64_t feeds = bits_where(text.data() + at, '\n') & bits_within(text.size() - at);
    if constexpr (SkipsQuoted) {
      const std::uint64_t quoted = running_parity(bits_where(text.data() + at, '"')) ^ in_quotes;
      in_quotes = -(quoted >> 63);
      feeds &= ~quoted;
    }
    if (are_long && feeds == 0) continue;
    std::uint32_t* out = ends.data() + found;
    found += std::popcount(feeds);
    if (found > ends.size()) return false;
    for_each_bit<Group>(feeds, [&](int i, std::uint64_t rest) HWY_ATTR { out[i] = at + 1 + std::countr_zero(rest); });
  }
  return found == ends.size();
}

bool find_record_ends(std::string_view text, RecordEnds kind, std::span<std::uint32_t> ends) {
  if (kind == RecordEnds::unquoted_feeds) return find_feeds<2, true>(text, ends);
  const std::size_t length = text.size() / (ends.size() + 1);
  return length >= 40   ? find_feeds<2>(text, ends)
         : length >= 18 ? find_feeds<4>(text, ends)
                        : find_feeds<12>(text, ends);
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(find_record_ends);

bool find_record_ends(std::string_view text, RecordEnds kind, std::span<std::uint32_t> ends) {
  return HWY_DYNAMIC_DISPATCH(find_record_ends)(text, kind, ends);
}

}  // namespace cleave::core
#endif
