#pragma once

#include <cstdint>
#include <span>

#include "base/array.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/text/row_pairs.h"

namespace cleave::core {

/// Each row that shares a run of so many normalised words with a row of an earlier part, in the order of the rows, with
/// the first such row of the earliest part. `parts` has each row's part, or `no_part`.
Array<Match> find_overlapping_rows(Job& job, const KeyFrame& column, std::span<const std::uint32_t> parts,
                                   std::uint32_t words);

}  // namespace cleave::core
