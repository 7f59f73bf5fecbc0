#pragma once

#include "split/assignment.h"
#include "split/keys/key_index.h"

namespace cleave::core {

/// How many rows each stratum gives each part: the floor or the ceiling of its fair share, with all sizes exact.
///
/// Strata of one size form a class, and only the small table of classes by parts is rounded. A class's rows are then
/// slots, sorted by part, and dealt to its strata like cards, so millions of strata need no more than a place each.
class Quotas {
 public:
  Quotas(std::span<const std::uint64_t> strata, std::span<const std::uint64_t> parts, std::uint64_t seed);

  std::vector<std::uint64_t> of(std::uint32_t stratum) const;
  /// Draws each stratum's rows at random.
  Assignment assign(Job& job, const KeyIndex& strata) const;

 private:
  std::vector<std::uint64_t> parts_;
  std::uint64_t seed_;
  /// For each class: its strata, and where each part's slots end.
  std::vector<std::uint32_t> members_;
  std::vector<std::uint64_t> slot_ends_;
  /// For each stratum: its class, and its turn when the slots are dealt.
  Array<std::uint32_t> classes_;
  Array<std::uint32_t> turns_;
};

}  // namespace cleave::core
