#include "split/labels/settling.h"

#include <bit>
#include <numeric>

#include "split/permutation.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

std::uint64_t square_root(std::uint64_t number) {
  std::uint64_t root = 0;
  for (std::uint64_t bit = std::uint64_t{1} << (std::bit_width(number) / 2); bit > 0; bit /= 2) {
    if ((root + bit) * (root + bit) <= number) root += bit;
  }
  return root;
}

}  // namespace

// The smallest part gets as many free rows of each label as eight standard deviations of its count.
Settling Settling::of(std::span<const std::uint64_t> totals, std::span<const std::uint64_t> sizes,
                      std::uint64_t split_key, std::uint64_t sample_key) {
  const std::uint64_t rows = std::reduce(sizes.begin(), sizes.end());
  const std::uint64_t spread = rows / std::ranges::min(sizes) + 1;
  const auto chance = [spread](std::uint64_t total) {
    return (std::min(total, 8 * square_root(total * spread)) << 32) / total;
  };
  std::vector<std::uint64_t> chances(totals.size() + 1, chance(rows));
  std::ranges::transform(totals, chances.begin(), chance);
  return {{sizes.begin(), sizes.end()}, std::move(chances), split_key, sample_key};
}

void Settling::add(const LabelTable& rows, std::uint64_t first_row, FreeRows& free) const {
  const Array<std::uint32_t> part_of = settled_parts(sizes, split_key, first_row, rows.items());
  const std::size_t parts = sizes.size();
  const auto size_label = static_cast<std::uint32_t>(chances.size() - 1);
  free.settled.resize(chances.size() * parts, 0);
  Array<std::uint32_t> chosen(rows.items() + 1);
  std::size_t count = 0;
  // Counting all rows and then taking the free ones out spares a branch that no predictor could learn.
  for (std::uint32_t row = 0; row < rows.items(); ++row) {
    std::uint32_t* counts = &free.settled[part_of[row]];
    std::uint32_t rarest = size_label;
    for (const std::uint32_t label : rows.labels_of(row)) {
      rarest = std::min(rarest, label);
      ++counts[label * parts];
    }
    ++counts[size_label * parts];
    chosen[count] = row;
    count += draw(sample_key, first_row + row) >> 32 < chances[rarest] ? 1 : 0;
  }
  for (const std::uint32_t row : std::span(chosen.data(), count)) {
    std::uint32_t* counts = &free.settled[part_of[row]];
    for (const std::uint32_t label : rows.labels_of(row)) --counts[label * parts];
    --counts[size_label * parts];
    free.table.labels.append(rows.labels_of(row));
    free.table.starts.push_back(free.table.labels.size());
    free.rows.push_back(first_row + row);
  }
}

Array<std::uint32_t> settled_parts(std::span<const std::uint64_t> sizes, std::uint64_t split_key,
                                   std::uint64_t first_row, std::size_t rows) {
  constexpr std::size_t stride = 8192;
  std::vector<std::uint64_t> ends = ends_of({sizes.begin(), sizes.end()});
  const Permutation permutation(ends.back(), split_key);
  ends.pop_back();
  Array<std::uint32_t> parts(rows);
  Array<std::uint64_t> places;
  for (std::size_t row = 0; row < rows; row += stride) {
    places.resize(std::min(stride, rows - row));
    permutation.fill(first_row + row, places);
    find_parts(ends, places, &parts[row]);
  }
  return parts;
}

}  // namespace cleave::core
