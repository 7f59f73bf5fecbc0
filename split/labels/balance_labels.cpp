// Items are placed greedily, and a search by swaps mends what is left.

#include "split/labels/balance_labels.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/radix_sort.h"
#include "base/random.h"
#include "split/labels/placement.h"
#include "split/labels/swap_search.h"
#include "split/permutation.h"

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

/// An item that the search may move.
struct FreeItem {
  std::uint32_t rarest_label;
  std::uint32_t item;
};

class Balancer {
 public:
  /// No size is 0. `settled` counts the rows that are not in the table, as FreeRows does, or is empty. It keeps no
  /// reference to the table.
  Balancer(const LabelTable& table, Array<std::uint32_t> settled, std::span<const std::uint64_t> sizes,
           std::uint64_t key)
      : sizes_(sizes), key_(key), free_(table.items()) {
    for (std::uint32_t item = 0; item < free_.size(); ++item) free_[item] = {rarest_label(table, item), item};
    sort_for_placing(table.totals);
    settled.resize((table.totals.size() + 1) * sizes.size(), 0);
    placement_ = {.table = in_placing_order(table), .counts = std::move(settled)};
  }

  /// Returns whether every label is less than one row from its shares.
  bool balance(const std::function<void()>& throw_if_stopped) {
    throw_if_stopped();
    place_greedily(placement_, sizes_, draw(key_, draw_placing));
    throw_if_stopped();
    return search_swaps(placement_, sizes_, draw(key_, draw_swaps), throw_if_stopped);
  }

  BalancedLabels result() && {
    Array<std::uint32_t> part_of(free_.size());
    for (std::size_t i = 0; i < free_.size(); ++i) part_of[free_[i].item] = placement_.part_of[i];
    placement_.counts.resize(placement_.counts.size() - sizes_.size());
    return {std::move(part_of), std::move(placement_.counts)};
  }

 private:
  /// Items with rarer labels come first, since there are fewer to make up for them. Otherwise the order is drawn.
  void sort_for_placing(std::span<const std::uint64_t> totals) {
    std::vector<std::uint32_t> rarity(totals.size() + 1);
    for (std::size_t label = 1; label < rarity.size(); ++label) {
      const bool ties = label < totals.size() && totals[label] == totals[label - 1];
      rarity[label] = rarity[label - 1] + (ties ? 0 : 1);
    }
    Random random(draw(key_, draw_order));
    for (std::size_t i = 0; i < free_.size(); ++i) std::swap(free_[i], free_[random.next_below(i + 1)]);
    radix_sort(free_, [&](const FreeItem& item) { return std::uint64_t{rarity[item.rarest_label]}; });
  }

  /// As a Placement wants it.
  LabelTable in_placing_order(const LabelTable& table) const {
    constexpr std::size_t lookahead = 16;
    LabelTable out{.starts = Array<std::uint32_t>(free_.size() + 1), .totals = table.totals};
    out.totals.push_back(std::reduce(sizes_.begin(), sizes_.end()));
    out.starts[0] = 0;
    for (std::size_t i = 0; i < free_.size(); ++i)
      out.starts[i + 1] = out.starts[i] + table.starts[free_[i].item + 1] - table.starts[free_[i].item] + 1;
    out.labels.resize(out.starts.back());
    for (std::size_t i = 0; i < free_.size(); ++i) {
      if (i + 2 * lookahead < free_.size()) {
        __builtin_prefetch(&table.starts[free_[i + 2 * lookahead].item]);
        __builtin_prefetch(&table.labels[table.starts[free_[i + lookahead].item]]);
      }
      const std::uint32_t first = table.starts[free_[i].item];
      const std::uint32_t count = out.starts[i + 1] - out.starts[i] - 1;
      std::uint32_t* labels = &out.labels[out.starts[i]];
      labels[count] = table.totals.size();
      if (!table.has_groups()) {
        copy_sorted({&table.labels[first], count}, labels);
        continue;
      }
      std::copy_n(&table.labels[first], count, labels);
      out.entry_rows.append({&table.entry_rows[first], count});
      out.entry_rows.push_back(table.sizes[free_[i].item]);
      out.sizes.push_back(table.sizes[free_[i].item]);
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

  std::span<const std::uint64_t> sizes_;
  std::uint64_t key_;
  Array<FreeItem> free_;
  Placement placement_;
};

/// No size is 0.
BalancedLabels balance_filled_parts(const LabelSource& source, std::span<const std::uint64_t> sizes, std::uint64_t key,
                                    const std::function<void()>& throw_if_stopped) {
  const std::uint64_t rows = std::reduce(sizes.begin(), sizes.end());
  if (source.free_rows && rows >= least_rows_to_sample) {
    const std::uint64_t split_key = draw(key, draw_settled);
    FreeRows free = source.free_rows(Settling::of(source.totals, sizes, split_key, draw(key, draw_sample)));
    free.table.totals.assign(source.totals.begin(), source.totals.end());
    Balancer balancer(std::exchange(free.table, {}), std::move(free.settled), sizes, key);
    // A sample can lack the few rows that tell two common labels apart.
    if (balancer.balance(throw_if_stopped) || free.rows.size() == rows) {
      auto [part_of, counts, no_key, no_rows] = std::move(balancer).result();
      return {std::move(part_of), std::move(counts), split_key, std::move(free.rows)};
    }
  }
  Balancer balancer(source.whole(), {}, sizes, key);
  balancer.balance(throw_if_stopped);
  return std::move(balancer).result();
}

}  // namespace

BalancedLabels balance_labels(const LabelSource& source, std::span<const std::uint64_t> sizes, std::uint64_t seed,
                              const std::function<void()>& throw_if_stopped) {
  std::vector<std::uint32_t> filled;
  std::vector<std::uint64_t> filled_sizes;
  for (std::uint32_t part = 0; part < sizes.size(); ++part) {
    if (sizes[part] == 0) continue;
    filled.push_back(part);
    filled_sizes.push_back(sizes[part]);
  }
  BalancedLabels balanced =
      balance_filled_parts(source, filled_sizes, key_for(seed, Purpose::labels), throw_if_stopped);
  if (filled.size() == sizes.size()) return balanced;
  for (std::uint32_t& part : balanced.part_of_item) part = filled[part];
  Array<std::uint32_t> counts(source.totals.size() * sizes.size(), 0);
  for (std::size_t cell = 0; cell < balanced.counts.size(); ++cell)
    counts[cell / filled.size() * sizes.size() + filled[cell % filled.size()]] = balanced.counts[cell];
  balanced.counts = std::move(counts);
  return balanced;
}

}  // namespace cleave::core
