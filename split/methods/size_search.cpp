#include "split/methods/size_search.h"

#include <bitset>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

namespace cleave::core {
namespace {

/// A local search by moves and swaps. Shifting d rows from one part to another lowers the sum of the squared errors
/// exactly if 0 < d < the difference of their errors. Only the groups' sizes matter for that, so each part is kept as a
/// short list of distinct sizes, with a stack of groups for each.
class SizeSearch {
 public:
  SizeSearch(const GroupGoal& goal, std::span<Pile> piles) : piles_(piles), parts_(goal.parts.size()) {
    for (std::size_t part = 0; part < parts_.size(); ++part)
      parts_[part] = {{{0}}, -static_cast<std::int64_t>(goal.parts[part])};
    for (std::size_t part = 0; part < goal.misses.size(); ++part) {
      parts_[part].error += goal.misses[part];
      parts_[part].groups = 1;
    }
    for (std::uint32_t number = 0; number < piles.size(); ++number) {
      const Pile& pile = piles[number];
      Holdings& part = parts_[pile.part];
      part.stacks.push_back({static_cast<std::int64_t>(pile.size), number, pile.groups});
      part.error += static_cast<std::int64_t>(pile.size * pile.groups);
      part.groups += pile.groups;
    }
  }

  void run() {
    while (pair_by_error() || pair_by_sizes()) {
    }
  }

 private:
  static constexpr std::uint32_t bottom = UINT32_MAX;

  /// The groups of one size in one part: those that have been moved there, on top of what is left of its pile.
  struct Stack {
    std::int64_t size;
    std::uint32_t pile = 0;
    std::uint64_t unmoved = 0;
    std::uint32_t top = bottom;
  };
  /// A group that has left its pile. It is known by its place in the pile's `moves`.
  struct Moved {
    std::uint32_t pile;
    std::uint32_t place;
    std::uint32_t below;
  };
  struct Holdings {
    /// Ascending. The first has size 0, and stands for giving nothing back.
    std::vector<Stack> stacks;
    std::int64_t error = 0;
    std::size_t groups = 0;
  };

  /// The fullest part with the emptiest, and so on inwards. That does most of the work.
  bool pair_by_error() {
    std::vector<std::uint32_t> order(parts_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [this](std::uint32_t part) { return parts_[part].error; });
    bool improved = false;
    for (std::size_t i = 0; i < order.size() / 2; ++i) improved |= even_out(order[order.size() - 1 - i], order[i]);
    return improved;
  }

  /// Finds an improving swap if one exists: two groups of which the smaller one's part has the lower error without
  /// them.
  bool pair_by_sizes() {
    std::vector<std::pair<std::int64_t, std::uint32_t>> stacks;
    for (std::uint32_t part = 0; part < parts_.size(); ++part) {
      for (const Stack& stack : parts_[part].stacks) stacks.emplace_back(stack.size, part);
    }
    std::ranges::sort(stacks);
    std::set<std::pair<std::int64_t, std::uint32_t>> smaller;
    std::vector<bool> changed(parts_.size());
    for (std::size_t i = 0, offered = 0; i < stacks.size(); ++i) {
      const auto [size, part] = stacks[i];
      for (; stacks[offered].first < size; ++offered)
        smaller.emplace(parts_[stacks[offered].second].error - stacks[offered].first, stacks[offered].second);
      while (!smaller.empty() && changed[smaller.begin()->second]) smaller.erase(smaller.begin());
      for (const auto& [rest, other] : smaller) {
        if (changed[part] || rest >= parts_[part].error - size) break;
        if (!changed[other] && even_out(part, other)) changed[part] = changed[other] = true;
      }
    }
    return std::ranges::count(changed, true) > 0;
  }

  bool even_out(std::uint32_t a, std::uint32_t b) {
    bool improved = false;
    while (parts_[a].error > parts_[b].error ? exchange(a, b) : exchange(b, a)) improved = true;
    return improved;
  }

  /// Makes the move or swap that comes nearest to halving the difference, if any lessens it.
  bool exchange(std::uint32_t from, std::uint32_t to) {
    const std::vector<Stack>& given = parts_[from].stacks;
    const std::vector<Stack>& taken = parts_[to].stacks;
    const std::int64_t difference = parts_[from].error - parts_[to].error;
    CLEAVE_ASSERT(difference >= 0);
    std::int64_t least_left = difference;
    std::pair<std::size_t, std::size_t> best;
    for (std::size_t i = 1, near = 0; i < given.size() && least_left > 1; ++i) {
      while (near + 1 < taken.size() && 2 * (given[i].size - taken[near + 1].size) >= difference) ++near;
      for (std::size_t j = near; j < std::min(near + 2, taken.size()); ++j) {
        const std::int64_t left = std::abs(difference - 2 * (given[i].size - taken[j].size));
        if (left >= least_left || (j == 0 && parts_[from].groups == 1)) continue;
        least_left = left;
        best = {i, j};
      }
    }
    if (least_left == difference) return false;
    const std::int64_t returned = taken[best.second].size;
    move(given[best.first].size, from, to);
    if (returned > 0) move(returned, to, from);
    return true;
  }

  void move(std::int64_t size, std::uint32_t from, std::uint32_t to) {
    const auto source = std::ranges::lower_bound(parts_[from].stacks, size, {}, &Stack::size);
    auto target = std::ranges::lower_bound(parts_[to].stacks, size, {}, &Stack::size);
    if (target == parts_[to].stacks.end() || target->size != size) target = parts_[to].stacks.insert(target, {size});
    CLEAVE_ASSERT(source != parts_[from].stacks.end() && source->size == size);
    if (source->top == bottom) {
      std::vector<std::uint32_t>& moves = piles_[source->pile].moves;
      source->top = moved_.size();
      moved_.push_back({source->pile, static_cast<std::uint32_t>(moves.size()), bottom});
      moves.push_back(from);
      --source->unmoved;
    }
    const std::uint32_t group = source->top;
    piles_[moved_[group].pile].moves[moved_[group].place] = to;
    source->top = moved_[group].below;
    moved_[group].below = std::exchange(target->top, group);
    if (source->top == bottom && source->unmoved == 0) parts_[from].stacks.erase(source);
    parts_[from].error -= size;
    parts_[to].error += size;
    --parts_[from].groups;
    ++parts_[to].groups;
  }

  std::span<Pile> piles_;
  Array<Moved> moved_;
  std::vector<Holdings> parts_;
};

}  // namespace

std::vector<Pile> count_piles(std::span<const std::uint64_t> sizes, std::span<const std::uint32_t> part_of,
                              std::size_t parts) {
  // A pile's key is size × parts + part. Few keys can be large, so most index an array and need no hashing.
  std::vector<std::uint32_t> small(std::min<std::size_t>(part_of.size(), 32768 + 64 * parts));
  std::unordered_map<std::uint64_t, std::uint32_t> large;
  for (std::size_t group = 0; group < part_of.size(); ++group) {
    const std::uint64_t key = sizes[group] * parts + part_of[group];
    ++(key < small.size() ? small[key] : large[key]);
  }
  std::vector<Pile> piles;
  const auto add = [&](std::uint64_t key, std::uint32_t groups) {
    if (groups > 0) piles.push_back({key / parts, static_cast<std::uint32_t>(key % parts), groups});
  };
  for (std::size_t key = 0; key < small.size(); ++key) add(key, small[key]);
  for (const auto& [key, groups] : std::map(large.begin(), large.end())) add(key, groups);
  return piles;
}

void plan_moves(const GroupGoal& goal, std::span<Pile> piles) { SizeSearch(goal, piles).run(); }

void make_moves(std::span<const Pile> piles, std::span<const std::uint64_t> sizes, std::span<std::uint32_t> part_of) {
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::span<const std::uint32_t>> open;
  // Most groups are ruled out by their size alone.
  std::bitset<4096> may_move;
  for (const Pile& pile : piles) {
    if (pile.moves.empty()) continue;
    open[{pile.size, pile.part}] = pile.moves;
    may_move[pile.size % may_move.size()] = true;
  }
  for (std::size_t group = sizes.size(); !open.empty() && group-- > 0;) {
    const auto pile = may_move[sizes[group] % may_move.size()] ? open.find({sizes[group], part_of[group]}) : open.end();
    if (pile == open.end()) continue;
    part_of[group] = pile->second.front();
    pile->second = pile->second.subspan(1);
    if (!pile->second.empty()) continue;
    open.erase(pile);
    if (open.size() > 64) continue;
    may_move.reset();
    for (const auto& [key, moves] : open) may_move[key.first % may_move.size()] = true;
  }
  CLEAVE_ASSERT(open.empty());
}

}  // namespace cleave::core
