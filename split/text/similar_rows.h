#pragma once

// Every pair that a result rests on is compared exactly. Results depend only on the texts and their order. If so many
// pairs come close to the threshold that comparing them all would take quadratic time, the search stops and warns.

#include <cstdint>
#include <functional>
#include <span>

#include "base/array.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/text/row_pairs.h"
#include "split/text/similarity.h"

namespace cleave::core {

/// A column of texts or of images that is ready to be searched. It refers to its job.
struct SimilarSearch {
  /// A column that holds images is compared by their perceptual hashes, and any other as text.
  static SimilarSearch of(Job& job, const KeyFrame& column, const Similarity& similarity);

  /// For each row, the first that cannot be told from it.
  Array<std::uint32_t> firsts;
  /// Given each row's part, or `no_part`: with `across_parts`, a match for each row that has any in an earlier part,
  /// and otherwise enough matches to join each group.
  std::function<Array<Match>(std::span<const std::uint32_t> parts, bool across_parts)> find;
  bool has_images = false;
};

/// For each row, the first of the rows that a chain of similar pairs joins it with.
Array<std::uint32_t> first_similar_rows(SimilarSearch search);

/// Each row that is similar to a row of an earlier part, in the order of the rows, with one such row. `parts` has each
/// row's part, or `no_part`.
Array<Match> find_similar_rows(SimilarSearch search, std::span<const std::uint32_t> parts);

}  // namespace cleave::core
