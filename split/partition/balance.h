#pragma once

// Cuts weighted keys into contiguous ranges, so that the heaviest is as light as it can be.

#include <vector>

#include "base/random.h"
#include "split/keys/tally.h"

namespace cleave::core {

/// Keys that stand at places along a line. Ranges are cut between places.
struct KeyLine {
  const Tally& keys;
  /// Each key's place is its ordinal less this. Without it, key i has place i.
  std::optional<std::uint64_t> origin{};
  /// The number of places, and the most that a range may have.
  Wide length = 0;
  Wide widest = 0;
};

/// Where each range but the first starts. There must be a place for each range.
std::vector<Wide> balance_ranges(const KeyLine& line, std::size_t ranges);

}  // namespace cleave::core
