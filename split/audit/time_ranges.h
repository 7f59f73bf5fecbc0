#pragma once

#include "base/json.h"
#include "split/audit/parts.h"
#include "split/keys/time_key.h"

namespace cleave::core {

/// The times of the rows of each number below `count` that has any, given a frame of each row's number.
std::map<std::uint32_t, TimeRange> find_time_ranges(Job& job, const FrameInfo& numbers, const KeyFrame& times,
                                                    std::size_t count);

/// The first and the last time of each part that has any. The parts and the column must outlive it.
struct TimeRanges {
  static TimeRanges of(Job& job, const Parts& parts, const KeyFrame& times);

  /// Adds them to the parts' entries, with their places on an axis from 0 to 1.
  void describe(Json& entries) const;
  /// Adds to the report whether ranges overlap, and whether they are in order, where the order is known.
  void check(Job& job, Json& report) const;

  const Parts& parts;
  const KeyFrame& times;
  std::map<std::uint32_t, TimeRange> ranges;
};

}  // namespace cleave::core
