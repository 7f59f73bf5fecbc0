#pragma once

// Finds pairs of perceptual hashes that differ in few bits. Every pair that it reports was compared, and one that is
// just near enough is missed with a chance of one in a million. Results depend only on the hashes and their order.

#include <functional>

#include "io/image/image_columns.h"
#include "split/text/row_pairs.h"

namespace cleave::core {

struct NearHashes {
  /// With `across_parts`, one for each row that is near a row of an earlier part. Otherwise enough to join each group.
  /// The score is the share of equal bits.
  Array<Match> matches{};
  /// So many hashes were almost near that comparing them all would have taken quadratic time.
  bool is_cut_short = false;
};

/// `parts` has each row's part, or `no_part` if it is not to be searched. `between_steps` may throw to stop it.
NearHashes find_near_hashes(std::span<const ImageHash> hashes, std::span<const std::uint32_t> parts, bool across_parts,
                            const Jaccard& threshold, const std::function<void()>& between_steps);

}  // namespace cleave::core
