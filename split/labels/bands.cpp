#include "split/labels/bands.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace cleave::core {
namespace {

Band around(std::uint64_t above, std::uint64_t below) {
  return {static_cast<std::uint32_t>(above / below), static_cast<std::uint32_t>((above + below - 1) / below)};
}

}  // namespace

bool are_equal_parts(std::span<const std::uint64_t> sizes) {
  const auto [least, greatest] = std::ranges::minmax(sizes);
  return greatest - least <= 1;
}

Bands::Bands(std::span<const std::uint64_t> sizes, Aim aim)
    : sizes_(sizes), rows_(std::reduce(sizes.begin(), sizes.end())), aim_(aim), bands_(sizes.size()) {}

std::span<const Band> Bands::of(std::uint64_t total) {
  if (total == last_total_) return bands_;
  last_total_ = total;
  for (std::size_t part = 0; part < sizes_.size(); ++part) bands_[part] = around(total * sizes_[part], rows_);
  if (aim_ == Aim::nearest)
    are_equal_parts(sizes_) ? narrow_to_equal_shares(total) : narrow_to_largest_remainders(total);
  return bands_;
}

void Bands::narrow_to_equal_shares(std::uint64_t total) {
  const Band equal = around(total, sizes_.size());
  for (Band& band : bands_) band = {std::max(band.low, equal.low), std::min(band.high, equal.high)};
}

void Bands::narrow_to_largest_remainders(std::uint64_t total) {
  std::uint64_t rounded_up = total;
  for (const Band& band : bands_) rounded_up -= band.low;
  if (rounded_up == 0) return;
  std::vector<std::uint64_t> remainders;
  for (const std::uint64_t size : sizes_) remainders.push_back(total * size % rows_);
  const auto cut = remainders.begin() + static_cast<std::ptrdiff_t>(rounded_up);
  std::ranges::nth_element(remainders, cut, std::greater());
  const std::uint64_t least_up = *std::min_element(remainders.begin(), cut);
  const std::uint64_t greatest_down = *cut;
  // Remainders this near count as a tie, so that of two nearly equal parts the longer does not get every odd row.
  const std::uint64_t tie = rows_ / 16;
  for (std::size_t part = 0; part < sizes_.size(); ++part) {
    const std::uint64_t remainder = total * sizes_[part] % rows_;
    if (remainder > greatest_down + tie) bands_[part].low = bands_[part].high;
    if (remainder + tie < least_up) bands_[part].high = bands_[part].low;
  }
}

}  // namespace cleave::core
