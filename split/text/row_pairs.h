#pragma once

// Exact comparisons of chosen pairs of rows. The two texts of each pair meet on some node; the driver sees neither.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/array.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/text/similarity.h"

namespace cleave::core {

/// The part of a row that is compared with no other.
inline constexpr std::uint32_t no_part = UINT32_MAX;

struct RowPair {
  std::uint32_t row = 0;
  std::uint32_t other = 0;
};

/// A row, one that it matches, and their Jaccard similarity or the words of their longest shared run.
struct Match {
  std::uint32_t row = 0;
  std::uint32_t other = 0;
  double score = 0;
};

/// For each pair, how many shingles it shares. It is quickest if the pairs of a row follow each other. `mean_bytes` is
/// about the size of a text.
Array<std::uint32_t> shared_shingle_counts(Job& job, const KeyFrame& column, std::span<const RowPair> pairs,
                                           const Shingling& shingling, std::uint64_t mean_bytes);
/// For each pair, the words of its longest shared run, or 0 if it has none of `least_words`.
Array<std::uint32_t> shared_word_counts(Job& job, const KeyFrame& column, std::span<const RowPair> pairs,
                                        std::uint32_t least_words, std::uint64_t mean_bytes);

/// The texts of a few rows that are not null, as they are.
std::vector<std::string> texts_of_rows(Job& job, const KeyFrame& column, std::span<const std::uint32_t> rows);

}  // namespace cleave::core
