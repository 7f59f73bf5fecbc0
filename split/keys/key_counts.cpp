#include "split/keys/key_counts.h"

#include <array>

#include "split/assignment.h"

namespace cleave::core {

void KeyCounts::add(std::span<const std::uint32_t> ids, std::size_t keys) {
  constexpr std::size_t lookahead = 32;
  constexpr std::size_t cached_counts = std::size_t{1} << 18;
  carried_.resize(keys, 0);
  low_.resize(keys, 0);
  if (keys <= few_numbers) {
    std::ranges::transform(carried_, count_few_numbers(ids), carried_.begin(), std::plus());
    return;
  }
  std::size_t row = 0;
  // Increments of one count wait for each other, so each of a few dozen keys gets several counts.
  if (constexpr std::size_t few = 64, copies = 8; keys <= few) {
    std::array<std::array<std::uint32_t, few>, copies> partial{};
    for (; row + copies <= ids.size(); row += copies) {
#pragma GCC unroll 8
      for (std::size_t copy = 0; copy < copies; ++copy) ++partial[copy][ids[row + copy]];
    }
    for (const auto& own : partial) std::ranges::transform(carried_, own, carried_.begin(), std::plus());
  }
  const auto count = [low = low_.data(), carried = carried_.data()](std::uint32_t id) {
    if (++low[id] == 0) [[unlikely]]
      carried[id] += 256;
  };
  for (const std::uint8_t* low = low_.data(); keys > cached_counts && row + lookahead < ids.size(); ++row) {
    __builtin_prefetch(low + ids[row + lookahead]);
    count(ids[row]);
  }
  for (; row < ids.size(); ++row) count(ids[row]);
}

Array<std::int64_t> KeyCounts::totals() && {
  std::ranges::transform(carried_, low_, carried_.begin(), std::plus());
  return std::move(carried_);
}

}  // namespace cleave::core
