#include "split/audit/time_ranges.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/assignment.h"
#include "split/keys/ordinals.h"

namespace cleave::core {
namespace {

struct TimeRange {
  std::uint64_t first = UINT64_MAX;
  std::uint64_t last = 0;
  std::uint64_t rows = 0;

  void add(const TimeRange& other) {
    *this = {std::min(first, other.first), std::max(last, other.last), rows + other.rows};
  }
  void serialize(auto& archive) { archive(first, last, rows); }
};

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

  void serialize(auto& archive) { archive(numbers, times, windows); }
};

}  // namespace

Json check_time_ranges(Job& job, const Parts& parts, const KeyFrame& times, Json& entries) {
  job.stage("comparing times");
  const DataType& type = times.field().type;
  const auto ranges =
      run(job, FindRanges{parts.numbers, times, std::vector(parts.names.size(), TimeRange{0, UINT64_MAX})},
          parts.frame.homes);
  TimeRange all;
  for (const auto& [part, range] : ranges) all.add(range);
  const auto along = [&](std::uint64_t time) {
    return type.storage() == Storage::integers ? static_cast<double>(time - all.first)
                                               : float_of_ordinal(time) - float_of_ordinal(all.first);
  };
  const auto on_axis = [&](std::uint64_t time) {
    return std::isnormal(along(all.last)) ? along(time) / along(all.last) : 0;
  };

  std::vector<std::uint32_t> order;
  for (const auto& [part, range] : ranges) {
    entries[part].update({{"first_time", ordinal_json(type, range.first)},
                          {"last_time", ordinal_json(type, range.last)},
                          {"axis", {on_axis(range.first), on_axis(range.last)}}});
    if (!parts.is_aside(part)) order.push_back(part);
  }
  std::ranges::stable_sort(order, {}, [&](std::uint32_t part) { return ranges.at(part).first; });

  // Each part's window is where it overlaps others.
  std::vector<TimeRange> windows(parts.names.size());
  Json examples = Json::array();
  std::uint64_t count = 0;
  for (std::size_t i = 1, furthest = 0; i < order.size(); ++i) {
    const TimeRange& earlier = ranges.at(order[furthest]);
    const TimeRange& own = ranges.at(order[i]);
    if (const TimeRange both{own.first, std::min(own.last, earlier.last)}; both.first <= both.last) {
      for (const std::size_t each : {furthest, i}) windows[order[each]].add(both);
      if (++count <= 3)
        examples.push_back({{"from", ordinal_json(type, both.first)},
                            {"to", ordinal_json(type, both.last)},
                            {"parts", Json::array({parts.names[order[furthest]], parts.names[order[i]]})}});
    }
    if (own.last > earlier.last) furthest = i;
  }
  if (count == 0) return nullptr;
  std::uint64_t rows = 0;
  for (const auto& [part, range] : run(job, FindRanges{parts.numbers, times, windows}, parts.frame.homes))
    rows += range.rows;
  return {{"kind", "time_overlap"}, {"count", count}, {"rows", rows}, {"examples", std::move(examples)}};
}

}  // namespace cleave::core
