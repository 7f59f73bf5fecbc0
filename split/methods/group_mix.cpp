#include "split/methods/group_mix.h"

#include "base/radix_sort.h"
#include "base/random.h"
#include "base/text.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

/// Shares are in fixed point, so that every machine decides alike.
constexpr std::uint64_t whole_share = std::uint64_t{1} << 46;
constexpr std::uint64_t most_steps = 24'000'000;
constexpr std::uint64_t most_entries = std::uint64_t{1} << 26;
constexpr std::size_t most_parts_tried = 16;
constexpr int most_passes = 16;
constexpr std::uint64_t most_starts = 12;
/// Among this many groups, a search ends once each share is within a row, or a millionth, of its ratio.
constexpr std::size_t many_groups = 10'000;
constexpr std::int64_t negligible_share = whole_share >> 20;

class MixSearch {
 public:
  MixSearch(const GroupGoal& goal, const GroupLabels& labels, const Shares& ratios)
      : goal_(goal), labels_(labels), ratios_(ratios), parts_(goal.parts.size()), width_(labels.totals.size() + 1) {
    if (parts_ * width_ > most_entries) {
      fail(count_of(parts_, "part"), " and ", count_of(width_ - 1, "stratum", "strata"),
           " are too many to balance groups by; see ", option("bins"));
    }
    for (const CrossCount::Profile& profile : labels.profiles) entries_ += profile.range.size() * profile.classes;
    for (const std::uint64_t rows : labels.totals) row_shares_.push_back(static_cast<std::int64_t>(whole_share / rows));
    const std::uint64_t placed = std::reduce(labels.placed.begin(), labels.placed.end());
    row_shares_.push_back(
        static_cast<std::int64_t>(whole_share / std::reduce(goal.parts.begin(), goal.parts.end(), placed)));
  }

  Array<std::uint32_t> run(std::uint64_t key) {
    Array<std::uint32_t> best;
    Wide least_error = 0;
    for (std::uint64_t start = 0; start < most_starts && !is_settled_ && (start == 0 || steps_ < most_steps); ++start) {
      random_ = Random(draw(key, start));
      const Array<std::uint32_t> order = shuffled_groups(labels_.size(), random_.next());
      part_of_ = start == 1 ? largest_first(order) : cut(order, random_.next());
      fill_empty_parts(order);
      clear();
      for (std::uint32_t group = 0; group < part_of_.size(); ++group) add(group, part_of_[group], 1);
      const std::uint64_t limit = steps_ + most_steps;
      for (int pass = 0; pass < most_passes && steps_ < limit && improve(order, limit); ++pass) {
      }
      if (start > 0 && error() >= least_error) continue;
      least_error = error();
      best = std::move(part_of_);
    }
    CLEAVE_ASSERT(best.size() == labels_.size());
    return best;
  }

 private:
  template <class Visit>
  void for_each_share(std::uint32_t group, Visit visit) const {
    const CrossCount::Profile& profile = labels_.profiles[labels_.profile_of[group]];
    for (const auto& [label, rows] : labels_.of(profile))
      visit(label, static_cast<std::int64_t>(rows) * row_shares_[label]);
    visit(width_ - 1, static_cast<std::int64_t>(profile.rows) * row_shares_.back());
  }

  /// Arc by arc, so that no array has the sizes of all groups.
  Array<std::uint32_t> cut(std::span<const std::uint32_t> order, std::uint64_t key) const {
    constexpr std::size_t arc_length = 65536;
    Array<std::uint32_t> part_of(order.size());
    Array<std::uint64_t> sizes;
    std::uint64_t rows_before = 0;
    for (std::size_t first = 0; first < order.size(); first += arc_length) {
      const auto arc = order.subspan(first, std::min(arc_length, order.size() - first));
      sizes.resize(arc.size());
      for (std::size_t i = 0; i < arc.size(); ++i) sizes[i] = labels_.rows_of(arc[i]);
      const Array<std::uint32_t> parts = cut_circle({sizes, goal_.parts}, first_numbers(arc.size()), key, rows_before);
      for (std::size_t i = 0; i < arc.size(); ++i) part_of[arc[i]] = parts[i];
      rows_before = std::reduce(sizes.begin(), sizes.end(), rows_before);
    }
    return part_of;
  }

  void fill_empty_parts(std::span<const std::uint32_t> order) {
    core::fill_empty_parts(goal_, order, part_of_, [this](std::uint32_t group) { return labels_.rows_of(group); });
  }

  void clear() {
    groups_in_.assign(parts_, labels_.placed.empty() ? 0 : 1);
    excess_.clear();
    for (std::size_t part = 0; part < parts_; ++part)
      excess_.resize(excess_.size() + width_, -static_cast<std::int64_t>(ratios_.floor_of(part, whole_share)));
    for (std::size_t i = 0; i < labels_.placed.size(); ++i) {
      const std::size_t part = i / (width_ - 1);
      for (const std::size_t label : {i % (width_ - 1), width_ - 1})
        excess_[part * width_ + label] += static_cast<std::int64_t>(labels_.placed[i]) * row_shares_[label];
    }
  }

  void add(std::uint32_t group, std::uint32_t part, std::int64_t sign) {
    groups_in_[part] += sign;
    for_each_share(group,
                   [&](std::size_t label, std::int64_t share) { excess_[part * width_ + label] += sign * share; });
  }

  void move(std::uint32_t group, std::uint32_t to) {
    add(group, std::exchange(part_of_[group], to), -1);
    add(group, to, 1);
  }

  /// Half of what a move adds to the sum of the squared excesses.
  SignedWide cost_of_move(std::uint32_t group, std::uint32_t from, std::uint32_t to) {
    SignedWide cost = 0;
    for_each_share(group, [&](std::size_t label, std::int64_t share) {
      cost += SignedWide{share} * (excess_[to * width_ + label] - excess_[from * width_ + label] + share);
      ++steps_;
    });
    return cost;
  }

  /// The part that a group fits best, among all or a drawn few.
  std::pair<SignedWide, std::uint32_t> best_move(std::uint32_t group, std::uint32_t from) {
    std::pair<SignedWide, std::uint32_t> best{0, from};
    for (std::size_t i = 0; i < std::min(parts_, most_parts_tried); ++i) {
      const auto to = static_cast<std::uint32_t>(parts_ <= most_parts_tried ? i : random_.next_below(parts_));
      if (to != from && !(goal_.allow_empty && goal_.parts[to] == 0))
        best = std::min(best, {cost_of_move(group, from, to), to});
    }
    return best;
  }

  Array<std::uint32_t> largest_first(std::span<const std::uint32_t> order) {
    Array<std::uint32_t> by_size(order);
    radix_sort(by_size, [this](std::uint32_t group) { return ~labels_.rows_of(group); });
    clear();
    Array<std::uint32_t> part_of(order.size());
    for (const std::uint32_t group : by_size) {
      const auto first = static_cast<std::uint32_t>(random_.next_below(parts_));
      add(group, first, 1);
      part_of[group] = best_move(group, first).second;
      add(group, first, -1);
      add(group, part_of[group], 1);
    }
    return part_of;
  }

  /// One pass: each group tries a move, and then swaps with all others or a drawn few.
  bool improve(std::span<const std::uint32_t> order, std::uint64_t limit) {
    const std::size_t partners = std::clamp<std::size_t>(most_steps / 16 / (entries_ + order.size()), 1, order.size());
    bool improved = false;
    for (std::size_t i = 0; i < order.size() && steps_ < limit; ++i) {
      if (order.size() >= many_groups && i % (256 + excess_.size()) == 0 && settle()) return false;
      const std::uint32_t group = order[i];
      if (const auto [cost, to] = best_move(group, part_of_[group]); cost < 0 && groups_in_[part_of_[group]] > 1) {
        move(group, to);
        improved = true;
      }
      for (std::size_t j = partners == order.size() ? i + 1 : 0; j < partners; ++j) {
        improved |= try_swap(group, order[partners == order.size() ? j : random_.next_below(order.size())]);
      }
    }
    return improved;
  }

  bool settle() {
    for (std::size_t entry = 0; entry < excess_.size(); ++entry) {
      if (std::abs(excess_[entry]) > std::max(row_shares_[entry % width_], negligible_share)) return false;
    }
    is_settled_ = true;
    return true;
  }

  bool try_swap(std::uint32_t a, std::uint32_t b) {
    const std::uint32_t from = part_of_[a];
    const std::uint32_t to = part_of_[b];
    if (from == to) return false;
    const SignedWide cost = cost_of_move(a, from, to);
    move(a, to);
    const bool better = cost + cost_of_move(b, to, from) < 0;
    move(better ? b : a, from);
    return better;
  }

  Wide error() const {
    Wide sum = 0;
    for (const std::int64_t excess : excess_) sum += static_cast<Wide>(SignedWide{excess} * excess);
    return sum;
  }

  const GroupGoal& goal_;
  const GroupLabels& labels_;
  const Shares& ratios_;
  std::size_t parts_;
  /// The labels, and "all rows".
  std::size_t width_;
  /// The labels of all groups together.
  std::uint64_t entries_ = 0;
  std::vector<std::int64_t> row_shares_;
  Random random_{0};
  std::uint64_t steps_ = 0;
  bool is_settled_ = false;
  Array<std::uint32_t> part_of_;
  std::vector<std::int64_t> groups_in_;
  /// For each part and label: the part's share of the label's rows, minus the part's ratio.
  std::vector<std::int64_t> excess_;
};

}  // namespace

Array<std::uint32_t> mix_groups(const GroupGoal& goal, const GroupLabels& labels, const Shares& ratios,
                                std::uint64_t seed) {
  return MixSearch(goal, labels, ratios).run(key_for(seed, Purpose::groups));
}

}  // namespace cleave::core
