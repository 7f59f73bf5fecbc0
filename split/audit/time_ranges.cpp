#include "split/audit/time_ranges.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/assignment.h"
#include "split/keys/ordinals.h"

namespace cleave::core {
namespace {

/// For each part, its times that lie within a window.
struct FindRanges {
  static constexpr std::string_view name = "audit.find_ranges";

  FrameInfo numbers;
  KeyFrame times;
  std::vector<TimeRange> windows;

  std::vector<Need> needs(std::size_t chunk) const { return {numbers.need(chunk), times.needs(chunk).front()}; }

  std::map<std::uint32_t, TimeRange> map(Work& /*work*/, std::size_t /*chunk*/, const Block& inputs) const {
    const Grouping grouping(decode_ids(inputs[0]), windows.size());
    const Ordinals ordinals(times.field().type, inputs[1]);
    std::map<std::uint32_t, TimeRange> ranges;
    for (std::size_t i = 0; i < grouping.present.size(); ++i) {
      const TimeRange window = windows[grouping.present[i]];
      TimeRange range;
      for (const std::uint32_t row : grouping.rows[i]) {
        const std::uint64_t time = ordinals.values[row];
        if (!ordinals.is_missing(row) && time >= window.first && time <= window.last) range.add({time, time, 1});
      }
      if (range.rows > 0) ranges[grouping.present[i]] = range;
    }
    return ranges;
  }

  static void reduce(std::map<std::uint32_t, TimeRange>& left, const std::map<std::uint32_t, TimeRange>& right) {
    for (const auto& [part, range] : right) left[part].add(range);
  }
};

Json example_of(const TimeRanges& all, const TimeRange& span, std::uint32_t first_part, std::uint32_t second_part) {
  const DataType& type = all.times.field().type;
  return {{"from", ordinal_json(type, span.first)},
          {"to", ordinal_json(type, span.last)},
          {"parts", Json::array({all.parts.names[first_part], all.parts.names[second_part]})}};
}

/// Both give the figures of a finding, or null. `order` has the parts that are compared.
Json find_overlaps(Job& job, const TimeRanges& all, std::vector<std::uint32_t> order) {
  std::ranges::stable_sort(order, {}, [&](std::uint32_t part) { return all.ranges.at(part).first; });
  // Each part's window is where it overlaps others.
  std::vector<TimeRange> windows(all.parts.names.size());
  Json examples = Json::array();
  std::uint64_t count = 0;
  for (std::size_t i = 1, furthest = 0; i < order.size(); ++i) {
    const TimeRange& earlier = all.ranges.at(order[furthest]);
    const TimeRange& own = all.ranges.at(order[i]);
    if (const TimeRange both{own.first, std::min(own.last, earlier.last)}; both.first <= both.last) {
      for (const std::size_t each : {furthest, i}) windows[order[each]].add(both);
      if (++count <= most_examples) examples.push_back(example_of(all, both, order[furthest], order[i]));
    }
    if (own.last > earlier.last) furthest = i;
  }
  if (count == 0) return nullptr;
  std::uint64_t rows = 0;
  for (const auto& [part, range] : run(job, FindRanges{all.parts.numbers, all.times, windows}, all.parts.frame.homes))
    rows += range.rows;
  return {{"count", count}, {"rows", rows}, {"examples", std::move(examples)}};
}

/// Counts the parts that lie wholly before one of an earlier stage.
Json find_reversals(const TimeRanges& all, const std::map<std::uint32_t, std::vector<std::uint32_t>>& stages) {
  Json examples = Json::array();
  std::uint64_t count = 0;
  std::set<std::uint32_t> involved;
  // Of the parts of the stages so far, the one that starts last.
  std::uint32_t latest = stages.begin()->second.front();
  const auto start_of = [&](std::uint32_t part) { return all.ranges.at(part).first; };
  for (const auto& [stage, members] : stages) {
    for (const std::uint32_t part : members) {
      if (stage == stages.begin()->first || all.ranges.at(part).last >= start_of(latest)) continue;
      involved.insert({latest, part});
      if (++count <= most_examples) examples.push_back(example_of(all, all.ranges.at(latest), latest, part));
    }
    latest = std::ranges::max(latest, std::ranges::max(members, {}, start_of), {}, start_of);
  }
  if (count == 0) return nullptr;
  std::uint64_t rows = 0;
  for (const std::uint32_t part : involved) rows += all.ranges.at(part).rows;
  return {{"count", count}, {"rows", rows}, {"examples", std::move(examples)}};
}

}  // namespace

std::map<std::uint32_t, TimeRange> find_time_ranges(Job& job, const FrameInfo& numbers, const KeyFrame& times,
                                                    std::size_t count) {
  return run(job, FindRanges{numbers, times, std::vector(count, TimeRange{0, UINT64_MAX})}, numbers.homes);
}

TimeRanges TimeRanges::of(Job& job, const Parts& parts, const KeyFrame& times) {
  job.stage("comparing times");
  return {parts, times, find_time_ranges(job, parts.numbers, times, parts.names.size())};
}

void TimeRanges::describe(Json& entries) const {
  const DataType& type = times.field().type;
  TimeRange all;
  for (const auto& [part, range] : ranges) all.add(range);
  const auto along = [&](std::uint64_t time) {
    return type.storage() == Storage::integers ? static_cast<double>(time - all.first)
                                               : float_of_ordinal(time) - float_of_ordinal(all.first);
  };
  const auto on_axis = [&](std::uint64_t time) {
    return std::isnormal(along(all.last)) ? along(time) / along(all.last) : 0;
  };
  for (const auto& [part, range] : ranges) {
    entries[part].update({{"first_time", ordinal_json(type, range.first)},
                          {"last_time", ordinal_json(type, range.last)},
                          {"axis", {on_axis(range.first), on_axis(range.last)}}});
  }
}

void TimeRanges::check(Job& job, Json& report) const {
  std::vector<std::uint32_t> compared;
  std::map<std::uint32_t, std::vector<std::uint32_t>> stages;
  for (const auto& [part, range] : ranges) {
    if (parts.is_aside(part)) continue;
    compared.push_back(part);
    if (parts.are_in_order) {
      stages[part].push_back(part);
    } else if (const auto stage = stage_of(parts.names[part])) {
      stages[static_cast<std::uint32_t>(*stage)].push_back(part);
    }
  }
  const auto add = [&](Json about, const Json& found) {
    about["columns"] = names_of(times.schema());
    if (!found.is_null()) about.update(found);
    report[found.is_null() ? "checked" : "findings"].push_back(std::move(about));
  };
  const Json overlaps = find_overlaps(job, *this, compared);
  add({{"kind", "time_overlap"}}, overlaps);
  if (stages.size() < 2) return;
  // Parts that overlap are in no order, so that check cannot be said to have passed.
  const Json reversals = find_reversals(*this, stages);
  if (overlaps.is_null() || !reversals.is_null()) add({{"kind", "time_order"}, {"of", "parts"}}, reversals);
}

}  // namespace cleave::core
