// A local search with constraint weighting. A cell with the count c and the band [low, high] has the error
// (c - low)(c - high), which is 0 inside the band. Each step takes a cell that is outside, and makes the swap that most
// lowers the weighted sum of all errors, among a sample. Where there is none, the cell's weight grows, until a swap
// pays that hands its error on to cells that may be easier to mend.

#include "split/labels/swap_search.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "base/assert.h"
#include "base/random.h"
#include "split/labels/bands.h"
#include "split/labels/cell_items.h"

namespace cleave::core {
namespace {

// Every number here shapes which rows a seed gives, and so can never change.

/// So many items that might leave a cell are tried against each partner at once.
constexpr std::size_t lanes = 8;
/// The first few of them also get partners that share a label with them.
constexpr std::size_t matched_lanes = 4;
constexpr std::size_t least_sample = 8;
constexpr std::size_t most_sample = 4096;
constexpr std::size_t most_parts_searched = 64;
/// The weight that a cell starts with, and how many times that it may reach.
constexpr std::uint32_t label_weight = 8;
constexpr std::uint32_t most_weight_growth = 32;
/// The size of a part counts as much as all labels together, or as this many.
constexpr std::uint32_t most_labels_for_size = 8;
constexpr std::uint32_t most_weight = label_weight * (most_weight_growth + 1) * most_labels_for_size;
/// A step is one look at one label of one item, and takes some nanoseconds.
constexpr std::uint64_t base_steps = 60'000'000;
constexpr std::uint64_t steps_per_entry = 100;
constexpr std::uint64_t base_patience = 8'000'000;

/// How hard a round pushes: what a weight of `label_weight` gains with each failure, and how many rows of error beyond
/// the best state end the round. Dense labels need a gentle push, and groups, whose moves are coarse, a hard one.
struct Push {
  std::uint32_t growth;
  std::uint32_t leeway;
};
constexpr Push no_push{0, 0};
constexpr Push gentle_push{1, 2};
constexpr Push firm_push{8, 16};
constexpr Push hard_push{8, 1000};

constexpr std::uint32_t nobody = UINT32_MAX;

/// `Cost` holds any change of the weighted error.
template <class Cost>
class SwapSearch {
 public:
  SwapSearch(Placement& placement, std::span<const std::uint64_t> sizes, std::uint64_t key,
             const std::function<void()>& throw_if_stopped)
      : placement_(placement),
        table_(placement.table),
        sizes_(sizes),
        parts_(sizes.size()),
        size_label_(table_.totals.size() - 1),
        size_weight_(label_weight * std::clamp<std::uint32_t>(size_label_, 1, most_labels_for_size)),
        throw_if_stopped_(throw_if_stopped),
        random_(key),
        items_(placement, parts_),
        cells_(placement.counts.size()),
        overlap_of_label_(table_.totals.size(), 0) {}

  bool run() {
    const std::uint64_t entries = table_.labels.size();
    const std::uint64_t budget = base_steps + steps_per_entry * entries;
    // The steps to spend after the last gain. A small table has few swaps to try.
    const std::uint64_t patience = std::min(base_patience, 2000 * entries) + 2 * entries;
    return pursue(Aim::nearest, budget / 3, patience / 2) || pursue(Aim::within_one, budget, patience);
  }

 private:
  struct Cell {
    /// 2c - low - high, which is from -1 to 1 inside the band.
    std::int32_t excess;
    std::uint16_t weight;
    bool is_listed;

    bool is_outside() const { return std::abs(excess) > 1; }
    std::int64_t error() const { return std::int64_t{excess} * excess / 4; }
  };
  struct Candidate {
    Cost cost;
    std::uint32_t item;
  };
  struct Swap {
    Cost cost = 0;
    std::uint32_t leaving = nobody;
    std::uint32_t returning = nobody;
  };
  struct Move {
    std::uint32_t item;
    std::uint32_t from;
  };
  using Lanes = std::array<Cost, lanes>;

  /// Descends, and then tries in rounds to get out of that minimum by weights. It ends in the best state of all.
  bool pursue(Aim aim, std::uint64_t last_step, std::uint64_t patience) {
    aim_at(aim);
    improve(no_push, last_step, patience / 32);
    std::uint64_t round = 0;
    for (std::uint64_t last_gain = steps_; error_ > 0 && steps_ < std::min(last_step, last_gain + 2 * patience);) {
      const Cost before = least_error_;
      improve(table_.has_groups() ? hard_push : round++ % 3 == 0 ? firm_push : gentle_push, last_step, patience / 4);
      reset_weights();
      improve(no_push, last_step, patience / 32);
      if (error_ > least_error_) return_to_best();
      if (least_error_ < before) last_gain = steps_;
    }
    return error_ == 0;
  }

  void aim_at(Aim aim) {
    Bands bands(sizes_, aim);
    error_ = 0;
    outside_.clear();
    for (std::size_t label = 0, cell = 0; label <= size_label_; ++label) {
      for (const Band& band : bands.of(table_.totals[label])) {
        const std::int64_t excess = std::int64_t{2} * placement_.counts[cell] - band.low - band.high;
        cells_[cell] = {static_cast<std::int32_t>(excess), base_weight(label), false};
        error_ += Cost{cells_[cell].error()} * base_weight(label);
        list_if_outside(cell++);
      }
    }
    least_error_ = error_;
    since_best_.clear();
  }

  std::uint16_t base_weight(std::size_t label) const { return label == size_label_ ? size_weight_ : label_weight; }

  void reset_weights() {
    for (const std::uint32_t cell : raised_) cells_[cell].weight = base_weight(cell / parts_);
    raised_.clear();
  }

  void list_if_outside(std::size_t cell) {
    if (cells_[cell].is_listed || !cells_[cell].is_outside()) return;
    cells_[cell].is_listed = true;
    outside_.push_back(cell);
  }

  std::uint32_t draw_outside_cell() {
    while (true) {
      CLEAVE_ASSERT(!outside_.empty());
      std::uint32_t& cell = outside_[random_.next_below(outside_.size())];
      if (cells_[cell].is_outside()) return cell;
      cells_[cell].is_listed = false;
      cell = outside_.back();
      outside_.pop_back();
    }
  }

  /// Ends when the error has not reached a new low for `patience` steps, or when the weights have driven it far up.
  void improve(Push push, std::uint64_t last_step, std::uint64_t patience) {
    Cost lowest = error_;
    for (std::uint64_t last_gain = steps_; error_ > 0 && steps_ < std::min(last_step, last_gain + patience);) {
      if (++tries_ % 4096 == 0) throw_if_stopped_();
      const std::uint32_t cell = draw_outside_cell();
      const bool has_gained = mend(cell);
      // The sample settles where about one try in three gains.
      sample_ = std::clamp(has_gained ? sample_ - sample_ / 4 : sample_ + sample_ / 8, least_sample, most_sample);
      if (error_ < lowest) {
        lowest = error_;
        last_gain = steps_;
      }
      if (error_ <= least_error_) {
        least_error_ = error_;
        since_best_.clear();
      }
      if (push.growth == 0) continue;
      if (error_ > least_error_ + least_error_ / 8 + push.leeway * label_weight) return;
      if (!has_gained && cells_[cell].is_outside()) raise_weight(cell, push);
    }
  }

  void raise_weight(std::uint32_t cell, Push push) {
    const std::uint16_t base = base_weight(cell / parts_);
    std::uint16_t& weight = cells_[cell].weight;
    if (weight == base) raised_.push_back(cell);
    if (weight < most_weight_growth * base) weight += base / label_weight * push.growth;
  }

  void return_to_best() {
    const std::vector<Move> moves = std::exchange(since_best_, {});
    for (auto undone = moves.rbegin(); undone != moves.rend(); ++undone) move(undone->item, undone->from);
    since_best_.clear();
    CLEAVE_ASSERT(error_ == least_error_);
  }

  /// Makes the best swap that it finds for a cell, unless that does harm. Returns whether it did good.
  bool mend(std::uint32_t cell) {
    const std::uint32_t label = cell / parts_;
    from_ = cell % parts_;
    to_ = opposite_part(label, from_);
    if (cells_[cell].excess < 0) std::swap(from_, to_);
    choose_leavers(label);
    if (leavers_.empty()) return false;
    // Many partners seldom make up for having few items to choose from.
    const Swap swap = best_swap(std::min(sample_, 384 + 2 * items_.of(label * parts_ + from_).size()));
    if (swap.leaving == nobody) return false;
    move(swap.leaving, to_);
    if (swap.returning != nobody) move(swap.returning, from_);
    return swap.cost < 0;
  }

  /// A part that errs the other way in this label or, failing that, has room.
  std::uint32_t opposite_part(std::uint32_t label, std::uint32_t part) {
    const Cell* cells = &cells_[label * parts_];
    const std::int64_t sign = cells[part].excess > 0 ? 1 : -1;
    // Now and then any part will do, since the best one may have no item to give in return.
    const std::size_t tried = random_.next_below(4) == 0 ? 2 : std::min(parts_, most_parts_searched);
    std::uint32_t best = nobody;
    for (std::size_t i = 0, other = random_.next_below(parts_); i < tried; ++i) {
      if (other != part && (best == nobody || sign * cells[other].excess < sign * cells[best].excess)) best = other;
      other = other + 1 == parts_ ? 0 : other + 1;
    }
    steps_ += 16 + tried / 4;
    return best;
  }

  /// Visits all items of a cell, or so many drawn ones.
  template <class Visit>
  void sample(std::uint32_t label, std::uint32_t part, std::size_t count, Visit visit) {
    const std::span<const std::uint32_t> items = items_.of(label * parts_ + part);
    drawn_.resize(std::min(count, items.size()));
    // The items' labels are fetched in stages, so that the cache misses overlap.
    for (std::size_t i = 0, at = random_.next_below(items.size()); i < drawn_.size(); ++i) {
      drawn_[i] = items[at];
      __builtin_prefetch(&table_.starts[drawn_[i]]);
      at = count < items.size() ? random_.next_below(items.size()) : at + 1 == items.size() ? 0 : at + 1;
    }
    for (const std::uint32_t item : drawn_) __builtin_prefetch(&table_.labels[table_.starts[item]]);
    for (const std::uint32_t item : drawn_) visit(item);
  }

  /// What it adds to the weighted error if an entry's rows go from one part to another.
  Cost cost_of_entry(std::uint32_t entry, std::uint32_t from, std::uint32_t to) const {
    const Cell* cells = &cells_[table_.labels[entry] * parts_];
    const std::int64_t rows = table_.rows_of_entry(entry);
    return Cost{rows} *
           (cells[from].weight * (rows - cells[from].excess) + cells[to].weight * (rows + cells[to].excess));
  }

  /// The items with the label whose move alone would cost least.
  void choose_leavers(std::uint32_t label) {
    leavers_.clear();
    sample(label, from_, sample_, [&](std::uint32_t item) {
      Cost cost = 0;
      for (std::uint32_t entry = table_.starts[item]; entry < table_.starts[item + 1]; ++entry)
        cost += cost_of_entry(entry, from_, to_);
      steps_ += table_.starts[item + 1] - table_.starts[item];
      if (leavers_.size() == lanes && cost >= leavers_.back().cost) return;
      if (std::ranges::find(leavers_, item, &Candidate::item) != leavers_.end()) return;
      if (leavers_.size() == lanes) leavers_.pop_back();
      leavers_.insert(std::ranges::upper_bound(leavers_, cost, {}, &Candidate::cost), {cost, item});
    });
  }

  /// A swap costs what its two moves would alone, less a term for each label that both items have. This notes those
  /// terms for each label of a leaver. Row 0 serves all other labels.
  void note_overlaps() {
    for (const std::uint32_t label : overlap_labels_) overlap_of_label_[label] = 0;
    overlap_labels_.clear();
    overlaps_.assign(1, {});
    for (std::size_t lane = 0; lane < leavers_.size(); ++lane) {
      const std::uint32_t item = leavers_[lane].item;
      for (std::uint32_t entry = table_.starts[item]; entry < table_.starts[item + 1]; ++entry) {
        const std::uint32_t label = table_.labels[entry];
        if (overlap_of_label_[label] == 0) {
          overlap_of_label_[label] = overlaps_.size();
          overlap_labels_.push_back(label);
          overlaps_.emplace_back();
        }
        const Cell* cells = &cells_[label * parts_];
        overlaps_[overlap_of_label_[label]][lane] =
            Cost{2} * (cells[from_].weight + cells[to_].weight) * table_.rows_of_entry(entry);
      }
    }
  }

  void try_partner(std::uint32_t item, Swap& best) {
    Cost own = 0;
    Lanes saved{};
    for (std::uint32_t entry = table_.starts[item]; entry < table_.starts[item + 1]; ++entry) {
      own += cost_of_entry(entry, to_, from_);
      const Lanes& overlap = overlaps_[overlap_of_label_[table_.labels[entry]]];
      if (const std::uint32_t rows = table_.rows_of_entry(entry); rows == 1) {
        for (std::size_t lane = 0; lane < lanes; ++lane) saved[lane] += overlap[lane];
      } else {
        for (std::size_t lane = 0; lane < lanes; ++lane) saved[lane] += overlap[lane] * rows;
      }
    }
    steps_ += table_.starts[item + 1] - table_.starts[item];
    for (std::size_t lane = 0; lane < leavers_.size(); ++lane) {
      const Cost cost = leavers_[lane].cost + own - saved[lane];
      if (cost < best.cost) best = {cost, leavers_[lane].item, item};
    }
  }

  Swap best_swap(std::size_t partners) {
    // A swap that costs nothing is taken too: it moves the error, or the room for it, to other cells.
    Swap best{.cost = 1};
    if (table_.has_groups() && leavers_.front().cost < best.cost) best = {leavers_.front().cost, leavers_.front().item};
    note_overlaps();
    const auto visit = [&](std::uint32_t item) { try_partner(item, best); };
    sample(size_label_, to_, partners, visit);
    if (items_.of(size_label_ * parts_ + to_).size() <= partners) return best;
    // A partner that shares a leaver's other labels leaves those as they are.
    for (std::size_t lane = 0; lane < std::min(leavers_.size(), matched_lanes); ++lane) {
      const std::uint32_t item = leavers_[lane].item;
      std::pair<Cost, std::uint32_t> dearest{0, nobody};
      for (std::uint32_t entry = table_.starts[item]; entry + 1 < table_.starts[item + 1]; ++entry) {
        if (const Cost cost = cost_of_entry(entry, from_, to_); cost > dearest.first)
          dearest = {cost, table_.labels[entry]};
      }
      if (dearest.second != nobody) sample(dearest.second, to_, partners / 4, visit);
    }
    return best;
  }

  void move(std::uint32_t item, std::uint32_t to) {
    const std::uint32_t from = std::exchange(placement_.part_of[item], to);
    since_best_.push_back({item, from});
    items_.move(item, from, to);
    for (std::uint32_t entry = table_.starts[item]; entry < table_.starts[item + 1]; ++entry) {
      const auto rows = static_cast<std::int32_t>(table_.rows_of_entry(entry));
      add_rows(table_.labels[entry], from, -rows);
      add_rows(table_.labels[entry], to, rows);
    }
    steps_ += 4 * (table_.starts[item + 1] - table_.starts[item]);
  }

  void add_rows(std::uint32_t label, std::uint32_t part, std::int32_t rows) {
    const std::size_t cell = label * parts_ + part;
    const std::int64_t before = cells_[cell].error();
    placement_.counts[cell] += rows;
    cells_[cell].excess += 2 * rows;
    error_ += Cost{cells_[cell].error() - before} * base_weight(label);
    list_if_outside(cell);
  }

  Placement& placement_;
  const LabelTable& table_;
  std::span<const std::uint64_t> sizes_;
  std::size_t parts_;
  /// The label that all rows have.
  std::uint32_t size_label_;
  std::uint16_t size_weight_;
  const std::function<void()>& throw_if_stopped_;
  Random random_;
  CellItems items_;

  Array<Cell> cells_;
  /// All cells that are outside their bands, and some that were.
  std::vector<std::uint32_t> outside_;
  /// The cells whose weights have grown.
  std::vector<std::uint32_t> raised_;
  /// The sum of the errors at the base weights, its lowest value, and the moves since it had that.
  Cost error_ = 0;
  Cost least_error_ = 0;
  std::vector<Move> since_best_;
  std::uint64_t steps_ = 0;
  std::uint64_t tries_ = 0;
  std::size_t sample_ = least_sample;

  // The swap that is being sought.
  std::uint32_t from_ = 0;
  std::uint32_t to_ = 0;
  std::vector<Candidate> leavers_;
  std::vector<std::uint32_t> drawn_;
  std::vector<Lanes> overlaps_;
  std::vector<std::uint32_t> overlap_labels_;
  std::vector<std::uint32_t> overlap_of_label_;
};

/// Whether 64 bits hold every cost. Both widths give the same result where they do.
bool costs_are_small(const LabelTable& table) {
  Wide worst = 0;
  const std::uint64_t largest = table.has_groups() ? std::ranges::max(table.sizes) : 1;
  for (const std::uint64_t total : table.totals) worst += Wide{total} * (total + 16 * largest);
  return worst < INT64_MAX / (4 * most_weight);
}

}  // namespace

bool search_swaps(Placement& placement, std::span<const std::uint64_t> sizes, std::uint64_t key,
                  const std::function<void()>& throw_if_stopped) {
  if (costs_are_small(placement.table)) return SwapSearch<std::int64_t>(placement, sizes, key, throw_if_stopped).run();
  return SwapSearch<SignedWide>(placement, sizes, key, throw_if_stopped).run();
}

}  // namespace cleave::core
