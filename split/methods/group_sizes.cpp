#include "split/methods/group_sizes.h"

#include "base/radix_sort.h"
#include "base/random.h"
#include "mrtask/runtime/job.h"
#include "split/methods/size_search.h"
#include "split/permutation.h"
#include "split/sizes.h"

namespace cleave::core {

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

Array<std::uint32_t> cut_circle(const GroupGoal& goal, std::span<const std::uint32_t> order, std::uint64_t key,
                                std::uint64_t rows_before) {
  const std::vector<std::uint64_t> ends = ends_of({goal.parts.begin(), goal.parts.end()});
  const std::uint64_t rows = ends.back();
  CLEAVE_ASSERT(order.size() == goal.groups.size());
  Array<std::uint32_t> part_of(order.size());
  std::uint64_t start = below(mix(key), rows) + rows_before;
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

void fill_empty_parts(const GroupGoal& goal, std::span<const std::uint32_t> order, Array<std::uint32_t>& part_of,
                      const std::function<std::uint64_t(std::uint32_t group)>& rows_of) {
  if (!goal.misses.empty()) return;
  std::vector<std::uint64_t> groups_in(goal.parts.size());
  CLEAVE_ASSERT(order.size() == part_of.size());
  std::size_t empty = groups_in.size();
  for (const std::uint32_t part : part_of) {
    if (groups_in[part]++ == 0 && --empty == 0) return;
  }
  Array<std::uint32_t> by_size(order);
  radix_sort(by_size, rows_of);
  give_to_empty_parts(goal, std::move(groups_in), by_size, part_of);
}

void give_to_empty_parts(const GroupGoal& goal, std::vector<std::uint64_t> groups_in,
                         std::span<const std::uint32_t> by_size, std::span<std::uint32_t> part_of) {
  auto spare = by_size.begin();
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
  fill_empty_parts(placed, places, part_at, [&](std::uint32_t place) { return sizes[place]; });
  std::vector<Pile> piles = count_piles(sizes, part_at, goal.parts.size());
  plan_moves(placed, piles);
  make_moves(piles, sizes, part_at);

  Array<std::uint32_t> part_of = std::move(places);
  job.in_slices(order.size(), Job::cheap_items, [&](Range slice) {
    for (std::size_t place = slice.begin; place < slice.end; ++place) part_of[order[place]] = part_at[place];
  });
  return part_of;
}

}  // namespace cleave::core
