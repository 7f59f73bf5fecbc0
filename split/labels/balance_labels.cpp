// Items are placed greedily, and a search by swaps mends what is left. In a large table most rows have only common
// labels. Those keep the part of a random split, and a sample of them makes up for its noise.

#include "split/labels/balance_labels.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "base/radix_sort.h"
#include "base/random.h"
#include "split/labels/placement.h"
#include "split/labels/swap_search.h"
#include "split/permutation.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

constexpr std::size_t least_rows_to_sample = 100'000;

/// The sequences that are drawn from the seed's key.
enum Draw : std::uint8_t { draw_order, draw_placing, draw_swaps, draw_sample, draw_settled };

/// One past the last label for an item that has none.
std::uint32_t rarest_label(const LabelTable& table, std::size_t item) {
  std::uint32_t rarest = table.totals.size();
  for (std::uint32_t entry = table.starts[item]; entry < table.starts[item + 1]; ++entry)
    rarest = std::min(rarest, table.labels[entry]);
  return rarest;
}

std::uint64_t square_root(std::uint64_t number) {
  std::uint64_t root = 0;
  for (std::uint64_t bit = std::uint64_t{1} << (std::bit_width(number) / 2); bit > 0; bit /= 2) {
    if ((root + bit) * (root + bit) <= number) root += bit;
  }
  return root;
}

/// An item that the search may move.
struct FreeItem {
  std::uint32_t rarest_label;
  std::uint32_t item;
};

class Balancer {
 public:
  /// No size is 0.
  Balancer(const LabelTable& table, std::span<const std::uint64_t> sizes, std::uint64_t key,
           const std::function<void()>& throw_if_stopped)
      : table_(table),
        sizes_(sizes),
        rows_(std::reduce(sizes.begin(), sizes.end())),
        key_(key),
        throw_if_stopped_(throw_if_stopped),
        part_of_(table.items()) {}

  BalancedLabels run() && {
    const bool may_sample = !table_.has_groups() && rows_ >= least_rows_to_sample;
    // A sample can lack the few rows that tell two common labels apart.
    if (!may_sample || (!balance(settle_most()) && settled_ > 0)) balance(settle_none());
    placement_.counts.resize(table_.totals.size() * sizes_.size());
    return {std::move(part_of_), std::move(placement_.counts)};
  }

 private:
  void clear_counts() { placement_ = {.counts = Array<std::uint32_t>((table_.totals.size() + 1) * sizes_.size(), 0)}; }

  Array<FreeItem> settle_none() {
    clear_counts();
    Array<FreeItem> free(table_.items());
    for (std::uint32_t item = 0; item < free.size(); ++item) free[item] = {rarest_label(table_, item), item};
    return free;
  }

  /// The chance, out of 2³², that a row with this rarest label is free. The smallest part then has as many free rows of
  /// each label as eight standard deviations of its count.
  std::vector<std::uint64_t> chances_to_be_free() const {
    const std::uint64_t spread = rows_ / std::ranges::min(sizes_) + 1;
    const auto chance = [spread](std::uint64_t total) {
      return (std::min(total, 8 * square_root(total * spread)) << 32) / total;
    };
    std::vector<std::uint64_t> chances(table_.totals.size() + 1, chance(rows_));
    std::ranges::transform(table_.totals, chances.begin(), chance);
    return chances;
  }

  Array<FreeItem> settle_most() {
    clear_counts();
    draw_random_split();
    const std::vector<std::uint64_t> chances = chances_to_be_free();
    const std::uint64_t sample_key = draw(key_, draw_sample);
    const std::size_t parts = sizes_.size();
    const std::uint32_t size_label = table_.totals.size();
    Array<FreeItem> free(rows_);
    std::size_t count = 0;
    // Counting all rows and then taking the free ones out spares a branch that no predictor could learn.
    for (std::uint32_t row = 0; row < rows_; ++row) {
      std::uint32_t* counts = &placement_.counts[part_of_[row]];
      std::uint32_t rarest = size_label;
      for (std::uint32_t entry = table_.starts[row], end = table_.starts[row + 1]; entry < end; ++entry) {
        const std::uint32_t label = table_.labels[entry];
        rarest = std::min(rarest, label);
        ++counts[label * parts];
      }
      free[count] = {rarest, row};
      count += draw(sample_key, row) >> 32 < chances[rarest] ? 1 : 0;
    }
    free.resize(count);
    std::ranges::copy(sizes_, &placement_.counts[size_label * parts]);
    for (const auto& [rarest, row] : free) {
      std::uint32_t* counts = &placement_.counts[part_of_[row]];
      for (std::uint32_t entry = table_.starts[row], end = table_.starts[row + 1]; entry < end; ++entry)
        --counts[table_.labels[entry] * parts];
      --counts[size_label * parts];
    }
    settled_ = rows_ - count;
    return free;
  }

  void draw_random_split() {
    constexpr std::size_t stride = 8192;
    const Permutation permutation(rows_, draw(key_, draw_settled));
    std::vector<std::uint64_t> ends = ends_of({sizes_.begin(), sizes_.end()});
    ends.pop_back();
    Array<std::uint64_t> places;
    for (std::size_t row = 0; row < rows_; row += stride) {
      places.resize(std::min(stride, rows_ - row));
      permutation.fill(row, places);
      find_parts(ends, places, &part_of_[row]);
    }
  }

  /// Returns whether every label is less than one row from its shares.
  bool balance(Array<FreeItem> free) {
    throw_if_stopped_();
    sort_for_placing(free);
    placement_.table = table_of(free);
    throw_if_stopped_();
    place_greedily(placement_, sizes_, draw(key_, draw_placing));
    throw_if_stopped_();
    const bool is_even = search_swaps(placement_, sizes_, draw(key_, draw_swaps), throw_if_stopped_);
    for (std::size_t i = 0; i < free.size(); ++i) part_of_[free[i].item] = placement_.part_of[i];
    return is_even;
  }

  /// Items with rarer labels come first, since there are fewer to make up for them. Otherwise the order is drawn.
  void sort_for_placing(Array<FreeItem>& free) const {
    const std::vector<std::uint64_t>& totals = table_.totals;
    std::vector<std::uint32_t> rarity(totals.size() + 1);
    for (std::size_t label = 1; label < rarity.size(); ++label) {
      const bool ties = label < totals.size() && totals[label] == totals[label - 1];
      rarity[label] = rarity[label - 1] + (ties ? 0 : 1);
    }
    Random random(draw(key_, draw_order));
    for (std::size_t i = 0; i < free.size(); ++i) std::swap(free[i], free[random.next_below(i + 1)]);
    radix_sort(free, [&](const FreeItem& item) { return std::uint64_t{rarity[item.rarest_label]}; });
  }

  /// These items in this order, as a Placement wants them.
  LabelTable table_of(std::span<const FreeItem> free) const {
    constexpr std::size_t lookahead = 16;
    LabelTable out{.starts = Array<std::uint32_t>(free.size() + 1), .totals = table_.totals};
    out.totals.push_back(rows_);
    out.starts[0] = 0;
    for (std::size_t i = 0; i < free.size(); ++i)
      out.starts[i + 1] = out.starts[i] + table_.starts[free[i].item + 1] - table_.starts[free[i].item] + 1;
    out.labels.resize(out.starts.back());
    for (std::size_t i = 0; i < free.size(); ++i) {
      if (i + 2 * lookahead < free.size()) {
        __builtin_prefetch(&table_.starts[free[i + 2 * lookahead].item]);
        __builtin_prefetch(&table_.labels[table_.starts[free[i + lookahead].item]]);
      }
      const std::uint32_t first = table_.starts[free[i].item];
      const std::uint32_t count = out.starts[i + 1] - out.starts[i] - 1;
      std::uint32_t* labels = &out.labels[out.starts[i]];
      labels[count] = table_.totals.size();
      if (!table_.has_groups()) {
        copy_sorted({&table_.labels[first], count}, labels);
        continue;
      }
      std::copy_n(&table_.labels[first], count, labels);
      out.entry_rows.append({&table_.entry_rows[first], count});
      out.entry_rows.push_back(table_.sizes[free[i].item]);
      out.sizes.push_back(table_.sizes[free[i].item]);
    }
    return out;
  }

  /// The labels are distinct, so a few are placed by their ranks, which needs no branch on their values.
  static void copy_sorted(std::span<const std::uint32_t> labels, std::uint32_t* out) {
    if (labels.size() > 16) return std::sort(out, std::ranges::copy(labels, out).out);
    for (const std::uint32_t label : labels) {
      std::uint32_t rank = 0;
      for (const std::uint32_t other : labels) rank += other < label ? 1 : 0;
      out[rank] = label;
    }
  }

  const LabelTable& table_;
  std::span<const std::uint64_t> sizes_;
  std::uint64_t rows_;
  std::uint64_t key_;
  const std::function<void()>& throw_if_stopped_;
  Array<std::uint32_t> part_of_;
  Placement placement_;
  std::uint64_t settled_ = 0;
};

}  // namespace

BalancedLabels balance_labels(const LabelTable& table, std::span<const std::uint64_t> sizes, std::uint64_t seed,
                              const std::function<void()>& throw_if_stopped) {
  std::vector<std::uint32_t> filled;
  std::vector<std::uint64_t> filled_sizes;
  for (std::uint32_t part = 0; part < sizes.size(); ++part) {
    if (sizes[part] == 0) continue;
    filled.push_back(part);
    filled_sizes.push_back(sizes[part]);
  }
  BalancedLabels balanced = Balancer(table, filled_sizes, key_for(seed, Purpose::labels), throw_if_stopped).run();
  if (filled.size() == sizes.size()) return balanced;
  for (std::uint32_t& part : balanced.part_of_item) part = filled[part];
  balanced.counts = table.count_in_parts(balanced.part_of_item, sizes.size());
  return balanced;
}

}  // namespace cleave::core
