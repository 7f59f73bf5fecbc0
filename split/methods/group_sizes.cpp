#include "split/methods/group_sizes.h"

#include "base/radix_sort.h"
#include "base/random.h"
#include "mrtask/runtime/job.h"
#include "split/permutation.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

/// A local search by moves and swaps. Shifting d rows from one part to another lowers the sum of the squared errors
/// exactly if 0 < d < the difference of their errors. Only the groups' sizes matter for that, so each part is kept as a
/// short list of distinct sizes, with a stack of groups for each.
class SizeSearch {
 public:
  SizeSearch(const GroupGoal& goal, Array<std::uint32_t>& part_of)
      : part_of_(part_of), below_(part_of.size()), parts_(goal.parts.size()) {
    // A stack's key is size × parts + part. Few keys can be large, so most index an array and need no hashing.
    const std::uint64_t parts = parts_.size();
    struct Pile {
      std::uint32_t top = bottom;
      std::uint32_t groups = 0;
    };
    std::vector<Pile> small(std::min<std::size_t>(part_of.size(), 32768 + 64 * parts));
    std::unordered_map<std::uint64_t, Pile> large;
    for (std::uint32_t group = 0; group < part_of.size(); ++group) {
      const std::uint64_t key = goal.groups[group] * parts + part_of[group];
      Pile& pile = key < small.size() ? small[key] : large[key];
      below_[group] = std::exchange(pile.top, group);
      ++pile.groups;
    }
    std::vector<std::pair<std::uint64_t, Pile>> piles(large.begin(), large.end());
    for (std::size_t key = 0; key < small.size(); ++key) {
      if (small[key].groups > 0) piles.emplace_back(key, small[key]);
    }
    std::ranges::sort(piles, {}, &std::pair<std::uint64_t, Pile>::first);
    for (std::size_t part = 0; part < parts_.size(); ++part)
      parts_[part] = {{{0, bottom}}, -static_cast<std::int64_t>(goal.parts[part])};
    for (std::size_t part = 0; part < goal.misses.size(); ++part) {
      parts_[part].error += goal.misses[part];
      parts_[part].groups = 1;
    }
    for (const auto& [key, pile] : piles) {
      Holdings& part = parts_[key % parts];
      const auto size = static_cast<std::int64_t>(key / parts);
      part.stacks.push_back({size, pile.top});
      part.error += size * pile.groups;
      part.groups += pile.groups;
    }
  }

  void run() {
    while (pair_by_error() || pair_by_sizes()) {
    }
  }

 private:
  static constexpr std::uint32_t bottom = UINT32_MAX;

  /// The groups of one size in one part: the top one, and then each one's `below_`.
  struct Stack {
    std::int64_t size;
    std::uint32_t top;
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
    if (target == parts_[to].stacks.end() || target->size != size)
      target = parts_[to].stacks.insert(target, {size, bottom});
    CLEAVE_ASSERT(source != parts_[from].stacks.end() && source->size == size && source->top != bottom);
    const std::uint32_t group = source->top;
    part_of_[group] = to;
    source->top = below_[group];
    below_[group] = std::exchange(target->top, group);
    if (source->top == bottom) parts_[from].stacks.erase(source);
    parts_[from].error -= size;
    parts_[to].error += size;
    --parts_[from].groups;
    ++parts_[to].groups;
  }

  Array<std::uint32_t>& part_of_;
  Array<std::uint32_t> below_;
  std::vector<Holdings> parts_;
};

}  // namespace

Array<std::uint32_t> shuffled_groups(std::size_t count, std::uint64_t key) {
  const Permutation permutation(count, key);
  Array<std::uint32_t> order(count);
  Array<std::uint64_t> drawn;
  for (std::size_t first = 0; first < count; first += drawn.size()) {
    drawn.resize(std::min<std::size_t>(count - first, 8192));
    permutation.fill(first, drawn);
    std::ranges::copy(drawn, &order[first]);
  }
  return order;
}

Array<std::uint32_t> cut_circle(const GroupGoal& goal, std::span<const std::uint32_t> order, std::uint64_t key) {
  const std::vector<std::uint64_t> ends = ends_of({goal.parts.begin(), goal.parts.end()});
  const std::uint64_t rows = ends.back();
  CLEAVE_ASSERT(order.size() == goal.groups.size());
  Array<std::uint32_t> part_of(order.size());
  std::uint64_t start = below(mix(key), rows);
  std::uint32_t part = 0;
  for (const std::uint32_t group : order) {
    const std::uint64_t middle = start + goal.groups[group] / 2;
    const std::uint64_t place = middle < rows ? middle : middle - rows;
    if (part > 0 && place < ends[part - 1]) part = 0;
    while (place >= ends[part]) ++part;
    part_of[group] = part;
    start += goal.groups[group];
  }
  return part_of;
}

void fill_empty_parts(const GroupGoal& goal, std::span<const std::uint32_t> order, Array<std::uint32_t>& part_of) {
  if (!goal.misses.empty()) return;
  std::vector<std::uint64_t> groups_in(goal.parts.size());
  CLEAVE_ASSERT(order.size() == part_of.size());
  std::size_t empty = groups_in.size();
  for (const std::uint32_t part : part_of) {
    if (groups_in[part]++ == 0 && --empty == 0) return;
  }
  Array<std::uint32_t> by_size(order);
  radix_sort(by_size, [&](std::uint32_t group) { return goal.groups[group]; });
  const std::uint32_t* spare = by_size.begin();
  for (std::uint32_t part = 0; part < groups_in.size(); ++part) {
    if (groups_in[part] > 0 || (goal.allow_empty && goal.parts[part] == 0)) continue;
    while (spare != by_size.end() && groups_in[part_of[*spare]] < 2) ++spare;
    if (spare == by_size.end()) return;
    --groups_in[part_of[*spare]];
    part_of[*spare++] = part;
  }
}

Array<std::uint32_t> split_groups(const Job& job, const GroupGoal& goal, std::uint64_t seed) {
  const std::uint64_t key = key_for(seed, Purpose::groups);
  const Permutation permutation(goal.groups.size(), key);
  // Numbered by their places in the drawn order, the groups are read from memory one after another.
  Array<std::uint32_t> order(goal.groups.size());
  Array<std::uint32_t> places(order.size());
  Array<std::uint64_t> sizes(order.size());
  job.in_slices(order.size(), Job::cheap_items, [&](Range slice) {
    permutation.fill(slice.begin, {&sizes[slice.begin], slice.size()});
    std::copy_n(&sizes[slice.begin], slice.size(), &order[slice.begin]);
    std::iota(&places[slice.begin], &places[slice.end], slice.begin);
    for (std::size_t place = slice.begin; place < slice.end; ++place) sizes[place] = goal.groups[order[place]];
  });
  const GroupGoal placed{sizes, goal.parts, goal.allow_empty, goal.misses};

  Array<std::uint32_t> part_at = cut_circle(placed, places, key);
  fill_empty_parts(placed, places, part_at);
  SizeSearch(placed, part_at).run();

  Array<std::uint32_t> part_of = std::move(places);
  job.in_slices(order.size(), Job::cheap_items, [&](Range slice) {
    for (std::size_t place = slice.begin; place < slice.end; ++place) part_of[order[place]] = part_at[place];
  });
  return part_of;
}

}  // namespace cleave::core
