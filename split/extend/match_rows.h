#pragma once

#include "split/extend/fingerprints.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// Where a row stood in the old split: in one of its own parts or folds, which are numbered from 0, or elsewhere.
struct Places {
  std::uint32_t parts = 0;

  std::uint32_t unused() const { return parts; }
  std::uint32_t holdout() const { return parts + 1; }
  /// The row is new.
  std::uint32_t none() const { return parts + 2; }
  std::uint32_t count() const { return parts + 3; }
};

struct RowMatch {
  /// The place of each row of the table.
  KeyFrame places{};
  /// For each place, how many of its rows the table has.
  std::vector<std::uint64_t> kept{};
  /// The old rows that have a twin in another place.
  std::uint64_t scattered_twins = 0;
};

/// Finds the old rows in the table, by 96 bits of their fingerprints. Twins are paired off in order, so each old row
/// is found at most once. `old_places` lies beside `old`. No node holds more than a slice of the rows at a time.
RowMatch match_rows(Job& job, const TypedRows& table, const TypedRows& old, const FrameInfo& old_places, Places places);

}  // namespace cleave::core
