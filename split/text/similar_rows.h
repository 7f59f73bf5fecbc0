#pragma once

// Every pair that a result rests on is compared exactly. Results depend only on the texts and their order. If so many
// pairs come close to the threshold that comparing them all would take quadratic time, the search stops and warns.

#include <cstdint>
#include <span>

#include "base/array.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/text/row_pairs.h"
#include "split/text/similarity.h"

namespace cleave::core {

/// For each row, the first of the rows that a chain of similar pairs joins it with.
Array<std::uint32_t> first_similar_rows(Job& job, const KeyFrame& column, const Similarity& similarity);

/// Each row that is similar to a row of an earlier part, in the order of the rows, with one such row. `parts` has each
/// row's part, or `no_part`.
Array<Match> find_similar_rows(Job& job, const KeyFrame& column, std::span<const std::uint32_t> parts,
                               const Similarity& similarity);

}  // namespace cleave::core
