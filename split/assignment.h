#pragma once

#include "base/array.h"
#include "mrtask/store/frame_info.h"

namespace cleave::core {

/// New numbers for a column of numbers, with a table for each run of chunks.
struct Renumbering {
  Buffer of(std::size_t chunk, const Buffer& numbers) const;

  /// For each run: the chunk after its last, and a chunk with the new number of each old one. None leaves all as they
  /// are.
  std::vector<std::uint64_t> ends{};
  Block tables{};
};

/// What an assigner leaves behind: a bucket for each row, which any node can tell for any chunk. In a plain split,
/// bucket i is part i. Whatever moves the rows uses this, so a row gets the same part in a frame and in a file.
struct Assignment {
  /// The first sizes[0] rows, then the next sizes[1], and so on.
  static Assignment in_order(Layout layout, std::vector<std::uint64_t> sizes);
  /// The same after a seeded permutation of the rows.
  static Assignment at_random(Layout layout, std::vector<std::uint64_t> sizes, std::uint64_t seed);
  /// A frame of one column that holds the buckets, once it is renumbered.
  static Assignment stored(FrameInfo column, std::vector<std::uint64_t> sizes, Renumbering renumbering = {});

  bool is_in_order() const { return !key && !column; }
  /// What buckets_of() needs, which it takes from the end of `inputs`.
  std::vector<Need> needs(std::size_t chunk) const;
  Array<std::uint32_t> buckets_of(std::size_t chunk, Block& inputs) const;
  /// The bucket of all of a chunk's rows, where that is known without looking at them.
  std::optional<std::uint32_t> sole_bucket(std::size_t chunk) const;

  /// The rows of each bucket.
  std::vector<std::uint64_t> sizes{};
  Layout layout{};
  std::vector<std::uint64_t> ends{};
  std::optional<std::uint64_t> key{};
  std::optional<FrameInfo> column{};
  Renumbering renumbering{};
};

/// Writes the rows that have one of the `count` numbers from `least` on, and returns how many. `rows` lies in padded
/// memory. With an `order`, row i is written as order[i].
std::size_t find_rows_with(std::span<const std::uint32_t> numbers, std::uint32_t least, std::uint32_t count,
                           std::uint32_t* rows, const std::uint32_t* order = nullptr);

inline constexpr std::size_t few_numbers = 8;
/// How often each number occurs. All lie below `few_numbers`.
std::array<std::uint32_t, few_numbers> count_few_numbers(std::span<const std::uint32_t> numbers);

/// A chunk's rows, sorted by a number such as their part, and otherwise in their order.
struct Grouping {
  /// Up to so many numbers, it finds the rows of each in a pass of vector code.
  static constexpr std::size_t most_passes = 8;

  /// Unless `order` is empty, number i is that of row order[i].
  Grouping(std::span<const std::uint32_t> numbers, std::size_t count, std::span<const std::uint32_t> order = {});
  /// The same, but faster for numbers that were drawn at random, if none had a greater chance than this.
  static Grouping of_draws(std::span<const std::uint32_t> numbers, std::size_t count, double chance);

  /// Leaves out the rows of the last number, if it is this one.
  void drop(std::uint32_t number);

  /// The numbers that occur, ascending, and the rows of each.
  std::vector<std::uint32_t> present;
  std::vector<std::span<const std::uint32_t>> rows;

 private:
  explicit Grouping(std::size_t room) : sorted_(room) {}
  void add(std::uint32_t number, std::size_t begin, std::size_t end);

  Array<std::uint32_t> sorted_;
};

}  // namespace cleave::core
