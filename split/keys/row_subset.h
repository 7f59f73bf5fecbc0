#pragma once

#include "split/keys/keys.h"

namespace cleave::core {

struct Table;

/// Some rows of a frame. They stay on their nodes, and their own layout leaves out the chunks that have none of them.
class RowSubset {
 public:
  /// The rows for which a column of numbers has `number`.
  static RowSubset with(Job& job, const KeyFrame& column, std::uint32_t number) { return {job, column, number, true}; }
  static RowSubset without(Job& job, const KeyFrame& column, std::uint32_t number) {
    return {job, column, number, false};
  }

  std::uint64_t rows() const { return counts_.rows(); }
  /// The subset's rows in each chunk of the whole, even where there is none.
  const Layout& counts() const { return counts_; }
  /// A chunk of the whole as a chunk of the subset. It must have rows.
  std::size_t chunk_of(std::size_t chunk, const Layout& own) const;
  /// Which rows of a chunk of the whole's column of numbers belong to the subset.
  Array<std::uint32_t> rows_in(const Buffer& numbers) const;
  const KeyFrame& column() const { return column_; }

  KeyFrame narrow(Job& job, const KeyFrame& columns) const;
  /// The table has been scanned, and has a piece for each chunk.
  Table narrow(Job& job, Table table) const;
  /// The column that chose the subset, in which the subset's rows have the numbers of `own`, up to `largest`.
  KeyFrame replace(Job& job, const KeyFrame& own, std::uint32_t largest) const;

  RowSubset() = default;
  void serialize(auto& archive) { archive(column_, number_, is_wanted_, counts_); }

 private:
  RowSubset(Job& job, KeyFrame column, std::uint32_t number, bool is_wanted);

  KeyFrame column_;
  std::uint32_t number_ = 0;
  bool is_wanted_ = true;
  Layout counts_;
};

}  // namespace cleave::core
