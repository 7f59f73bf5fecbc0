#pragma once

// Cuts weighted keys into contiguous ranges, so that the heaviest is as light as it can be.

#include <span>
#include <vector>

#include "base/random.h"

namespace cleave::core {

/// Keys that stand at places along a line. Ranges are cut between places.
struct KeyLine {
  /// The weight of all keys before each, and then of all.
  std::span<const std::uint64_t> before;
  /// Each key's place is this less `origin`. Without them, key i has place i.
  std::span<const std::uint64_t> ordinals{};
  std::uint64_t origin = 0;
  /// The number of places, and the most that a range may have.
  Wide length = 0;
  Wide widest = 0;
};

/// Where each range but the first starts. There must be a place for each range.
std::vector<Wide> balance_ranges(const KeyLine& line, std::size_t ranges);

}  // namespace cleave::core
