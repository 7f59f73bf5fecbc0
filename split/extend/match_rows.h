#pragma once

#include "split/extend/fingerprints.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// Where a row stood in the old split: in one of its own parts or folds, which are numbered from 0, or elsewhere.
struct RowPlaces {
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

/// One side of a match. Its column i is compared with column i of the other side, however their names are spelled.
struct ComparedRows {
  RowSource rows{};
  std::vector<std::uint32_t> columns{};
};

/// Finds the old rows in the table by fingerprints of their values, of about 110 bits. Twins are paired off in order,
/// so each old row is found at most once. `old_places` lies beside `old`. No node holds more than a slice of the rows.
RowMatch match_values(Job& job, const ComparedRows& table, const ComparedRows& old, const FrameInfo& old_places,
                      RowPlaces places);
/// The same for two tables whose records are laid out alike. Most rows are found by their bytes, and only the others
/// are parsed.
RowMatch match_records(Job& job, const ComparedRows& table, const ComparedRows& old, const FrameInfo& old_places,
                       RowPlaces places);

}  // namespace cleave::core
