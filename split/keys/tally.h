#pragma once

#include <unordered_map>

#include "split/keys/keys.h"

namespace cleave::core {

/// A column's distinct values as ordinals, in order, and how much each weighs. The nodes sort them and keep them in
/// pages, of which the driver fetches those that it looks at. Belongs to the driver's thread, and to one job.
class Tally {
 public:
  /// Each row weighs 1.
  static Tally of_rows(Job& job, const KeyFrame& column);
  /// Each row weighs what the second column holds, in fixed point. Throws if that is negative or no number.
  static Tally of_weights(Job& job, const KeyFrame& column_and_weight);

  std::size_t size() const { return size_; }
  std::uint64_t ordinal(std::size_t rank) const { return entry(rank).ordinal; }
  /// The weight of all values before this one. `rank` may be size().
  std::uint64_t before(std::size_t rank) const;
  std::uint64_t total() const { return before(size_); }
  std::uint64_t weight(std::size_t rank) const { return before(rank + 1) - before(rank); }
  /// The weight of the rows without a value.
  std::uint64_t missing() const { return missing_; }
  /// The weight that stands for 1.
  double unit() const { return unit_; }

  /// How many values come before this one.
  std::size_t rank_of(std::uint64_t ordinal) const;
  /// The least rank with at least this weight before it, or else size() + 1.
  std::size_t rank_reaching(std::uint64_t weight) const;
  /// The first of the heaviest values. There must be a value.
  std::size_t heaviest() const;
  std::vector<std::size_t> heavier_than(std::uint64_t limit) const;

  /// From now on the first value also weighs what the missing ones do.
  void count_missing_as_first() { added_to_first_ = missing_; }

  struct Entry {
    std::uint64_t ordinal;
    /// In a page: its own and that of the page's earlier entries.
    std::uint64_t weight;
  };
  struct Page {
    Need need{};
    std::uint64_t first_ordinal = 0;
    std::uint64_t heaviest = 0;
    /// The entries and the weight of this page and all earlier ones.
    std::uint64_t end_rank = 0;
    std::uint64_t end_weight = 0;
  };

 private:
  Tally(Job& job, const KeyFrame& columns, double unit);

  /// Valid until the next call.
  std::span<const Entry> entries(std::size_t page) const;
  std::size_t first_rank(std::size_t page) const { return page == 0 ? 0 : pages_[page - 1].end_rank; }
  std::uint64_t first_weight(std::size_t page) const { return page == 0 ? 0 : pages_[page - 1].end_weight; }
  /// With the weight of all values up to it.
  Entry entry(std::size_t rank) const;

  Job* job_;
  double unit_;
  std::vector<Page> pages_;
  std::size_t size_ = 0;
  std::uint64_t missing_ = 0;
  std::uint64_t added_to_first_ = 0;
  std::size_t most_cached_ = 0;
  mutable std::unordered_map<std::size_t, Buffer> cached_;
};

}  // namespace cleave::core
