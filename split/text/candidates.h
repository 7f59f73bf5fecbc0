#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/array.h"
#include "base/buffer.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/text/fingerprint.h"
#include "split/text/row_pairs.h"

namespace cleave::core {

/// The texts that share a band key with another, and which those others are. The driver holds it. It grows with the
/// number of such texts, never with the number of their pairs.
///
/// Texts are numbered by their part, then by their share of rare shingles, and then by their row. So the texts that are
/// little more than a banner come first, and they are the likeliest to be similar to the rest.
struct Candidates {
  /// `parts` has a part for each row that is to be searched, and `no_part` for the others. With `across_parts`, a
  /// text's candidates are in earlier parts; otherwise they are any texts before it.
  static Candidates find(Job& job, const KeyFrame& column, const Similarity& similarity,
                         std::span<const std::uint32_t> parts, bool across_parts);

  struct Text {
    Sketch sketch;
    std::uint32_t row;
    /// Its candidates have numbers below this one.
    std::uint32_t bound;
  };

  /// Where each list that holds candidates of a text starts in `members`, with the shortest list first.
  std::span<const std::uint32_t> lists_of(std::uint32_t text) const {
    return {&lists[list_starts[text]], list_starts[text + 1] - list_starts[text]};
  }

  static constexpr std::uint32_t end_of_list = UINT32_MAX;

  Array<Text> texts;
  /// Lists of ascending numbers of texts, one after another.
  Array<std::uint32_t> members;
  Array<std::uint32_t> lists;
  Array<std::uint64_t> list_starts;
  /// What the sketches point into.
  Block sketches;
};

}  // namespace cleave::core
