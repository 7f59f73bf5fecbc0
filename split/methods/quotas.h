#pragma once

// How many rows each stratum gives each part: the floor or the ceiling of its fair share, with all sizes exact.
//
// Strata of one size form a class, and only the small table of classes by parts is rounded. A class's rows are then
// slots, sorted by part, and dealt to its strata like cards, so millions of strata need no more than a place each.

#include <unordered_map>

#include "split/assignment.h"
#include "split/keys/key_index.h"
#include "split/permutation.h"

namespace cleave::core {

/// A stratum as a run of its rows sees it.
struct Stratum {
  std::uint64_t size;
  std::uint64_t key;
  /// The rank, among the stratum's rows, of the next one.
  std::uint64_t rank;
  std::uint32_t size_class;
  /// When the slots are dealt.
  std::uint32_t turn;
};

/// The classes, numbered as their first strata come, and their slots.
struct Slots {
  /// Adds the next strata, which have one size. Returns their class, and the first one's place among its members.
  std::pair<std::uint32_t, std::uint32_t> add(std::uint64_t size, std::uint32_t strata);
  /// Once all have been added.
  void round(std::span<const std::uint64_t> part_sizes, std::uint64_t new_seed);

  /// Maps a place among a class's members to its turn.
  Permutation turns_of(std::uint32_t size_class) const;
  Stratum stratum(std::uint32_t number, std::uint32_t size_class, std::uint32_t turn) const;
  /// Stores the part of each row of some chunks in `parts_set`. `ids` gives each row's index among the `strata`.
  void draw_rows(Work& work, const FrameInfo& ids, Range chunks, std::span<Stratum> strata, SetId parts_set,
                 Keep keep) const;

  std::uint64_t seed = 0;
  std::uint32_t parts = 0;
  /// For each class: the size and the number of its strata, and where each part's slots end.
  std::vector<std::uint64_t> sizes{};
  std::vector<std::uint32_t> members{};
  std::vector<std::uint64_t> ends{};
  /// It does not travel.
  std::unordered_map<std::uint64_t, std::uint32_t> class_of_size{};
  CLEAVE_SERIALIZABLE;
};

/// For strata whose sizes the driver holds.
class Quotas {
 public:
  Quotas(std::span<const std::uint64_t> strata, std::span<const std::uint64_t> parts, std::uint64_t seed);

  std::vector<std::uint64_t> of(std::uint32_t stratum) const;
  /// Draws each stratum's rows at random.
  Assignment assign(Job& job, const KeyIndex& strata) const;

 private:
  std::vector<std::uint64_t> parts_;
  Slots slots_;
  /// For each stratum.
  Array<std::uint32_t> classes_;
  Array<std::uint32_t> turns_;
};

}  // namespace cleave::core
