#include "split/labels/placement.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <vector>

#include "base/random.h"
#include "split/labels/bands.h"

namespace cleave::core {
namespace {

constexpr int ratio_bits = 30;
constexpr std::size_t most_parts_tried = 32;

class GreedyPlacer {
 public:
  GreedyPlacer(Placement& placement, std::span<const std::uint64_t> sizes, std::uint64_t key)
      : table_(placement.table),
        counts_(placement.counts),
        sizes_(sizes),
        part_rows_(counts_.end() - sizes.size()),
        random_(key) {
    const bool are_equal = are_equal_parts(sizes);
    for (std::uint32_t part = 0; part < sizes.size(); ++part) {
      ratios_.push_back(are_equal ? (std::uint64_t{1} << ratio_bits) / sizes.size()
                                  : (sizes[part] << ratio_bits) / table_.totals.back());
      if (part_rows_[part] < sizes[part]) open_.push_back(part);
    }
    std::ranges::stable_sort(open_, std::greater(), [&](std::uint32_t part) { return ratios_[part]; });
    for (const std::uint32_t* cells = counts_.begin(); cells != counts_.end(); cells += sizes.size())
      placed_.push_back(std::reduce(cells, cells + sizes.size()));
  }

  std::uint32_t place(std::size_t item) {
    const std::size_t chosen = best_open_part(item);
    const std::uint32_t part = open_[chosen];
    for (std::uint32_t entry = table_.starts[item]; entry < table_.starts[item + 1]; ++entry) {
      counts_[table_.labels[entry] * sizes_.size() + part] += table_.rows_of_entry(entry);
      placed_[table_.labels[entry]] += table_.rows_of_entry(entry);
    }
    if (part_rows_[part] >= sizes_[part]) {
      open_[chosen] = open_.back();
      open_.pop_back();
    }
    return part;
  }

 private:
  /// A part's surplus of a label is what it has beyond its ratio of the rows placed so far. It weighs more the fewer
  /// rows are left to make up for it.
  std::size_t best_open_part(std::size_t item) {
    const std::size_t tried = std::min(open_.size(), most_parts_tried);
    std::array<std::uint32_t, most_parts_tried> places;
    places[0] = 0;
    std::array<std::uint32_t, most_parts_tried> parts;
    std::array<std::uint64_t, most_parts_tried> surpluses;
    // The drawn start also breaks ties.
    for (std::size_t i = 0, at = random_.next_below(open_.size()); i < tried; ++i) {
      places[i] = at;
      parts[i] = open_[at];
      surpluses[i] = 0;
      at = at + 1 == open_.size() ? 0 : at + 1;
    }
    // One part may be far larger than all the others.
    if (tried < open_.size()) {
      places[tried - 1] = 0;
      parts[tried - 1] = open_.front();
    }

    for (std::uint32_t entry = table_.starts[item]; entry < table_.starts[item + 1]; ++entry) {
      const std::uint32_t label = table_.labels[entry];
      const std::uint32_t* counts = &counts_[label * sizes_.size()];
      const std::uint64_t due = placed_[label] + std::uint64_t{1};
      const auto shift =
          std::bit_width(table_.totals[label] - placed_[label]) - std::bit_width(table_.rows_of_entry(entry));
      for (std::size_t i = 0; i < tried; ++i) {
        const std::uint64_t surplus = (std::uint64_t{counts[parts[i]]} << ratio_bits) - ratios_[parts[i]] * due;
        surpluses[i] += static_cast<std::uint64_t>(static_cast<std::int64_t>(surplus) >> shift);
      }
    }
    std::size_t best = 0;
    auto least = static_cast<std::int64_t>(surpluses[0]);
    for (std::size_t i = 1; i < tried; ++i) {
      const auto surplus = static_cast<std::int64_t>(surpluses[i]);
      best = surplus < least ? i : best;
      least = std::min(least, surplus);
    }
    return places[best];
  }

  const LabelTable& table_;
  Array<std::uint32_t>& counts_;
  std::span<const std::uint64_t> sizes_;
  const std::uint32_t* part_rows_;
  Random random_;
  std::vector<std::uint64_t> ratios_;
  /// The parts that have room. The largest is first while it is among them.
  std::vector<std::uint32_t> open_;
  /// The rows of each label that have a part.
  std::vector<std::uint32_t> placed_;
};

}  // namespace

void place_greedily(Placement& placement, std::span<const std::uint64_t> sizes, std::uint64_t key) {
  GreedyPlacer placer(placement, sizes, key);
  placement.part_of.resize(placement.table.items());
  for (std::size_t item = 0; item < placement.table.items(); ++item) placement.part_of[item] = placer.place(item);
}

}  // namespace cleave::core
