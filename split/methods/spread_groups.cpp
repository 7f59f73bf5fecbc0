#include "split/methods/spread_groups.h"

#include <map>
#include <ranges>

#include "base/radix_sort.h"
#include "frame/chunk.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/keys/batches.h"
#include "split/keys/map_chunks.h"
#include "split/methods/size_search.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

/// A group, known by its place on the circle.
struct Placed {
  std::uint64_t size;
  std::uint32_t place;
  std::uint32_t part;
};

struct SendSizes {
  static constexpr std::string_view name = "groups.send_sizes";
  FrameInfo sizes;
  std::uint64_t key = 0;
  std::uint64_t arc_length = 0;
  std::uint64_t arcs = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {sizes.need(chunk)}; }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    const Array<std::int64_t> rows = decode(inputs.front()).integers;
    Array<std::uint64_t> places(rows.size());
    std::iota(places.begin(), places.end(), sizes.layout.starts[chunk]);
    Permutation(sizes.layout.rows(), key).invert(places);
    Array<std::uint32_t> receivers(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      receivers[i] = static_cast<std::uint32_t>(places[i]) / static_cast<std::uint32_t>(arc_length);
    const auto placed = [&](std::size_t i) {
      return Placed{static_cast<std::uint64_t>(rows[i]), static_cast<std::uint32_t>(places[i]), 0};
    };
    work.put(set, chunk, deal(receivers, arcs, placed), Keep::while_room);
  }
};

struct OrderSizes {
  static constexpr std::string_view name = "groups.order_sizes";
  Exchange sent;
  std::uint64_t arc_length = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t arc) const { return sent.needs(arc); }
  /// Returns the arc's rows.
  std::uint64_t map(Work& work, std::size_t arc, const Block& sections) const {
    Array<std::int64_t> sizes(bytes_of(sections) / sizeof(Placed));
    std::uint64_t rows = 0;
    for (const Buffer& section : sections) {
      for (const Placed& group : section.as<Placed>()) {
        sizes[group.place - arc * arc_length] = static_cast<std::int64_t>(group.size);
        rows += group.size;
      }
    }
    work.put(set, arc, {encode(Values{.integers = std::move(sizes)})}, Keep::while_room);
    return rows;
  }
};

/// The groups' sizes in the drawn order, and how it is cut. Each arc is a chunk.
struct Circle {
  FrameInfo arcs{};
  std::vector<std::uint64_t> rows_before{};
  std::vector<std::uint64_t> parts{};
  std::uint64_t key = 0;
  /// The groups that fill parts which the cut leaves empty.
  std::vector<Placed> given{};

  struct Arc {
    Array<std::uint64_t> sizes;
    Array<std::uint32_t> part_of;
  };
  Arc cut(const ChunkInput& chunk) const {
    Arc arc;
    for (const std::int64_t size : decode(chunk.columns.front()).integers) arc.sizes.push_back(size);
    arc.part_of = cut_circle({arc.sizes, parts}, first_numbers(arc.sizes.size()), key, rows_before[chunk.number]);
    for (const Placed& group : given) {
      if (group.place - chunk.first_row < arc.sizes.size()) arc.part_of[group.place - chunk.first_row] = group.part;
    }
    return arc;
  }
};

Circle lay_out(Job& job, const SpreadClasses& groups, const GroupGoal& goal, std::uint64_t key) {
  const std::uint64_t length = batch_size_for(groups.size());
  const std::vector<NodeId> homes = spread((groups.size() - 1) / length + 1, job.nodes());
  const Exchange sent{job.new_set(), groups.sizes.homes};
  run(job, SendSizes{groups.sizes, key, length, homes.size(), sent.set}, sent.senders);
  Circle circle;
  circle.arcs = {job.new_set(), groups.sizes.schema};
  circle.rows_before = run(job, OrderSizes{sent, length, circle.arcs.set}, homes);
  job.release(sent.set);
  std::exclusive_scan(circle.rows_before.begin(), circle.rows_before.end(), circle.rows_before.begin(),
                      std::uint64_t{0});
  for (std::size_t arc = 0; arc < homes.size(); ++arc)
    circle.arcs.add_chunk(std::min(length, groups.size() - arc * length), arc, homes[arc]);
  circle.parts.assign(goal.parts.begin(), goal.parts.end());
  circle.key = key;
  return circle;
}

using PilesOfArcs = std::vector<std::vector<Pile>>;

PilesOfArcs count_piles_of_arcs(Job& job, const Circle& circle) {
  const auto count = [](ChunkInput& chunk, const Circle& own) {
    const Circle::Arc arc = own.cut(chunk);
    Array<std::array<std::uint64_t, 3>> piles;
    for (const Pile& pile : count_piles(arc.sizes, arc.part_of, own.parts.size()))
      piles.push_back({pile.size, pile.part, pile.groups});
    return Block{Buffer(std::move(piles))};
  };
  PilesOfArcs piles;
  for (const Block& found : map_chunks<"groups.count_piles">(count, circle).collect(job, {{circle.arcs, {0}}})) {
    piles.emplace_back();
    for (const auto& [size, part, groups] : found.front().as<std::array<std::uint64_t, 3>>())
      piles.back().push_back({size, static_cast<std::uint32_t>(part), groups});
  }
  return piles;
}

std::vector<Placed> groups_for_empty_parts(Job& job, const Circle& circle, const GroupGoal& goal,
                                           std::vector<std::uint64_t> groups_in) {
  const auto smallest_of = [](ChunkInput& chunk, const Circle& own) {
    const Circle::Arc arc = own.cut(chunk);
    Array<Placed> groups(arc.sizes.size());
    for (std::uint32_t i = 0; i < groups.size(); ++i)
      groups[i] = {arc.sizes[i], static_cast<std::uint32_t>(chunk.first_row + i), arc.part_of[i]};
    radix_sort(groups, [](const Placed& group) { return group.size; });
    return Block{Buffer::copy_of(std::span(groups.data(), std::min(groups.size(), 2 * own.parts.size())))};
  };
  Array<Placed> smallest;
  for (const Block& found : map_chunks<"groups.find_smallest">(smallest_of, circle).collect(job, {{circle.arcs, {0}}}))
    smallest.append(found.front().as<Placed>());
  radix_sort(smallest, [](const Placed& group) { return group.size; });
  Array<std::uint32_t> part_of;
  for (const Placed& group : smallest) part_of.push_back(group.part);
  give_to_empty_parts(goal, std::move(groups_in), first_numbers(smallest.size()), part_of);
  std::vector<Placed> given;
  for (std::size_t i = 0; i < smallest.size(); ++i) {
    if (part_of[i] != smallest[i].part) given.push_back({smallest[i].size, smallest[i].place, part_of[i]});
  }
  return given;
}

std::vector<std::uint64_t> groups_in_parts(const PilesOfArcs& arcs, std::size_t parts) {
  std::vector<std::uint64_t> groups(parts);
  for (const Pile& pile : arcs | std::views::join) groups[pile.part] += pile.groups;
  return groups;
}

/// Plans the moves of the whole circle, and gives each arc's piles their share: a later arc has the later groups.
void plan_moves_of_arcs(const GroupGoal& goal, PilesOfArcs& arcs) {
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::vector<Pile*>> alike;
  for (Pile& pile : arcs | std::views::join) alike[{pile.size, pile.part}].push_back(&pile);
  std::vector<Pile> whole;
  for (const auto& [key, piles] : alike) {
    whole.push_back({key.first, key.second});
    for (const Pile* pile : piles) whole.back().groups += pile->groups;
  }
  plan_moves(goal, whole);
  for (const Pile& planned : whole) {
    std::span<const std::uint32_t> moves = planned.moves;
    for (Pile* pile : alike.at({planned.size, planned.part}) | std::views::reverse) {
      const auto own = moves.first(std::min<std::size_t>(moves.size(), pile->groups));
      pile->moves.assign(own.begin(), own.end());
      moves = moves.subspan(own.size());
    }
  }
}

/// The parts along the circle. Since few groups have moved, it has few stretches.
struct Stretches {
  std::vector<std::uint64_t> starts{};
  std::vector<std::uint32_t> parts{};
};

Stretches move_groups(Job& job, const Circle& circle, PilesOfArcs arcs) {
  const auto move_in_arc = [](ChunkInput& chunk, const Circle& own, const PilesOfArcs& piles) {
    Circle::Arc arc = own.cut(chunk);
    make_moves(piles[chunk.number], arc.sizes, arc.part_of);
    Array<Placed> firsts;
    for (std::size_t i = 0; i < arc.part_of.size(); ++i) {
      if (i == 0 || arc.part_of[i] != arc.part_of[i - 1])
        firsts.push_back({0, static_cast<std::uint32_t>(chunk.first_row + i), arc.part_of[i]});
    }
    return Block{Buffer(std::move(firsts))};
  };
  for (std::vector<Pile>& piles : arcs) std::erase_if(piles, [](const Pile& pile) { return pile.moves.empty(); });
  Stretches stretches;
  const ChunkCall call = map_chunks<"groups.move">(move_in_arc, circle, std::move(arcs));
  for (const Block& found : call.collect(job, {{circle.arcs, {0}}})) {
    for (const Placed& first : found.front().as<Placed>()) {
      if (!stretches.parts.empty() && stretches.parts.back() == first.part) continue;
      if (!stretches.parts.empty()) stretches.starts.push_back(first.place);
      stretches.parts.push_back(first.part);
    }
  }
  return stretches;
}

FrameInfo parts_of_rows(Job& job, const SpreadClasses& groups, const Circle& circle, Stretches stretches) {
  const auto look_up = [](ChunkInput& chunk, const Stretches& along, std::uint64_t count, std::uint64_t key,
                          std::uint32_t parts) {
    Array<std::uint32_t> numbers = decode_ids(chunk.columns.front());
    Array<std::uint64_t> places(numbers.size());
    std::ranges::copy(numbers, places.begin());
    Permutation(count, key).invert(places);
    find_parts(along.starts, places, numbers.data());
    for (std::uint32_t& number : numbers) number = along.parts[number];
    return Block{encode_ids(numbers, parts - 1)};
  };
  const ChunkCall call =
      map_chunks<"groups.look_up_parts">(look_up, std::move(stretches), std::uint64_t{groups.size()}, circle.key,
                                         static_cast<std::uint32_t>(circle.parts.size()));
  return call.store(job, {groups.numbers}, groups.numbers.schema()).frame;
}

}  // namespace

SpreadSplit split_spread_groups(Job& job, const SpreadClasses& groups, const GroupGoal& goal, std::uint64_t seed) {
  const std::size_t parts = goal.parts.size();
  Circle circle = lay_out(job, groups, goal, key_for(seed, Purpose::groups));
  PilesOfArcs arcs = count_piles_of_arcs(job, circle);
  if (goal.misses.empty() && std::ranges::count(groups_in_parts(arcs, parts), 0) > 0) {
    circle.given = groups_for_empty_parts(job, circle, goal, groups_in_parts(arcs, parts));
    arcs = count_piles_of_arcs(job, circle);
  }
  plan_moves_of_arcs(goal, arcs);

  std::vector<std::uint64_t> rows(parts);
  std::vector<std::uint64_t> counts(parts);
  const auto add = [&](std::uint32_t part, std::uint64_t size, std::uint64_t count) {
    rows[part] += size * count;
    counts[part] += count;
  };
  for (const Pile& pile : arcs | std::views::join) {
    add(pile.part, pile.size, pile.groups - pile.moves.size());
    for (const std::uint32_t part : pile.moves) add(part, pile.size, 1);
  }
  FrameInfo column = parts_of_rows(job, groups, circle, move_groups(job, circle, std::move(arcs)));
  job.release(circle.arcs.set);
  return {Assignment::stored(std::move(column), std::move(rows)), std::move(counts)};
}

}  // namespace cleave::core
