#include "split/assignment.h"

#include <cmath>

#include "frame/chunk.h"
#include "split/permutation.h"
#include "split/sizes.h"

namespace cleave::core {

Buffer Renumbering::of(std::size_t chunk, const Buffer& numbers) const {
  return tables.empty()
             ? numbers
             : take(tables[std::ranges::upper_bound(ends, chunk) - ends.begin()], ids_of(numbers).as<std::uint32_t>());
}

Assignment Assignment::in_order(Layout layout, std::vector<std::uint64_t> sizes) {
  std::vector<std::uint64_t> ends = ends_of(sizes);
  if (!ends.empty()) ends.pop_back();
  return {std::move(sizes), std::move(layout), std::move(ends)};
}

Assignment Assignment::at_random(Layout layout, std::vector<std::uint64_t> sizes, std::uint64_t seed) {
  Assignment assignment = in_order(std::move(layout), std::move(sizes));
  assignment.key = key_for(seed, Purpose::rows);
  return assignment;
}

Assignment Assignment::stored(FrameInfo column, std::vector<std::uint64_t> sizes, Renumbering renumbering) {
  Assignment assignment{std::move(sizes), column.layout};
  assignment.column = std::move(column);
  assignment.renumbering = std::move(renumbering);
  return assignment;
}

std::vector<Need> Assignment::needs(std::size_t chunk) const {
  return column ? std::vector{column->need(chunk)} : std::vector<Need>{};
}

Array<std::uint32_t> Assignment::buckets_of(std::size_t chunk, Block& inputs) const {
  if (column) {
    Array<std::uint32_t> buckets = decode_ids(renumbering.of(chunk, inputs.back()));
    inputs.pop_back();
    return buckets;
  }
  Array<std::uint32_t> buckets(layout.rows_in(chunk));
  const std::uint64_t first_row = layout.starts[chunk];
  if (!key) {
    auto end = std::ranges::upper_bound(ends, first_row);
    for (std::size_t row = 0; row < buckets.size(); ++end) {
      const std::size_t stop =
          end == ends.end() ? buckets.size() : std::min<std::uint64_t>(*end - first_row, buckets.size());
      std::fill(&buckets[row], buckets.data() + stop, static_cast<std::uint32_t>(end - ends.begin()));
      row = stop;
      if (end == ends.end()) break;
    }
    return buckets;
  }
  constexpr std::size_t stride = 8192;
  const Permutation permutation(layout.rows(), *key);
  Array<std::uint64_t> places(std::min(stride, buckets.size()));
  for (std::size_t row = 0; row < buckets.size(); row += stride) {
    places.resize(std::min(stride, buckets.size() - row));
    permutation.fill(first_row + row, places);
    find_parts(ends, places, &buckets[row]);
  }
  return buckets;
}

std::optional<std::uint32_t> Assignment::sole_bucket(std::size_t chunk) const {
  if (!is_in_order()) return std::nullopt;
  const auto end = std::ranges::upper_bound(ends, layout.starts[chunk]);
  if (end != ends.end() && *end < layout.starts[chunk + 1]) return std::nullopt;
  return end - ends.begin();
}

Grouping::Grouping(std::span<const std::uint32_t> numbers, std::size_t count, std::span<const std::uint32_t> order)
    : sorted_(numbers.size()) {
  const auto size = static_cast<std::uint32_t>(numbers.size());
  std::uint32_t* __restrict sorted = sorted_.data();
  if (count <= most_passes) {
    // A few passes in vector code beat one whose counters wait on each other.
    std::size_t end = 0;
    for (std::uint32_t number = 0; number < count && end < size; ++number) {
      const std::size_t begin = end;
      end += find_rows_with(numbers, number, 1, sorted + begin, order.empty() ? nullptr : order.data());
      add(number, begin, end);
    }
    return;
  }
  if (count <= 16 * numbers.size()) {
    Array<std::uint32_t> next(count + 1, 0);
    // With each row's rank at hand, no store of the last loop waits for a counter.
    Array<std::uint32_t> ranks(size);
    for (std::uint32_t row = 0; row < size; ++row) ranks[row] = next[numbers[row] + 1]++;
    for (std::uint32_t number = 0; number < count; ++number) {
      next[number + 1] += next[number];
      add(number, next[number], next[number + 1]);
    }
    for (std::uint32_t row = 0; row < size; ++row) sorted[next[numbers[row]] + ranks[row]] = row;
  } else {
    for (std::uint32_t row = 0; row < size; ++row) sorted[row] = row;
    std::ranges::stable_sort(sorted_, {}, [&](std::uint32_t row) { return numbers[row]; });
    for (std::size_t begin = 0, end = 1; end <= size; ++end) {
      if (end == size || numbers[sorted[end]] != numbers[sorted[begin]]) {
        add(numbers[sorted[begin]], begin, end);
        begin = end;
      }
    }
  }
  for (std::size_t i = 0; i < order.size(); ++i) sorted[i] = order[sorted[i]];
}

/// Each number gets more room than it is likely to need, so the rows need not be counted first.
Grouping Grouping::of_draws(std::span<const std::uint32_t> numbers, std::size_t count, double chance) {
  constexpr std::size_t line = cache_line / sizeof(std::uint32_t);
  const double mean = chance * static_cast<double>(numbers.size());
  // With an odd count of lines, the numbers' next places fall into different sets of the cache.
  const std::size_t room = ((static_cast<std::size_t>(mean + 6 * std::sqrt(mean)) / line + 1) | 1) * line;
  if (count <= most_passes || count * room > 4 * numbers.size()) return {numbers, count};
  Grouping grouping(count * room + numbers.size());
  std::uint32_t* const sorted = grouping.sorted_.data();
  Array<std::uint32_t*> next(count);
  for (std::size_t number = 0; number < count; ++number) next[number] = sorted + number * room;
  const auto size = static_cast<std::uint32_t>(numbers.size());
#pragma GCC unroll 4
  for (std::uint32_t row = 0; row < size; ++row) {
    std::uint32_t* own = next[numbers[row]]++;
    __builtin_prefetch(own + line, 1);
    *own = row;
  }
  for (std::uint32_t number = 0; number < count; ++number) {
    if (next[number] > sorted + (number + 1) * room) return {numbers, count};
    grouping.add(number, number * room, next[number] - sorted);
  }
  return grouping;
}

void Grouping::drop(std::uint32_t number) {
  if (present.empty() || present.back() != number) return;
  present.pop_back();
  rows.pop_back();
}

void Grouping::add(std::uint32_t number, std::size_t begin, std::size_t end) {
  if (begin == end) return;
  present.push_back(number);
  rows.emplace_back(sorted_.data() + begin, end - begin);
}

}  // namespace cleave::core
