#pragma once

// Rows on their way to a bucket. A fragment is one chunk of each column, end to end, so it is stored and fetched as
// one.

#include "base/buffer.h"
#include "frame/values.h"
#include "split/assignment.h"

namespace cleave::core {

/// A sender's block for an Exchange: the rows that `grouping` gives each of the buckets.
Block make_fragments(const Block& columns, const Grouping& grouping, std::size_t buckets);

/// Reads fragments column by column, as if they were one.
class FragmentReader {
 public:
  explicit FragmentReader(const Block& fragments);

  bool at_end() const { return rests_.empty() || rests_.front().empty(); }
  /// Texts point into the fragments.
  Values next_column();
  /// The same as one chunk, with its rows in this order.
  Buffer next_chunk(std::span<const std::uint32_t> order);

 private:
  Block next_pieces();

  Block rests_;
};

}  // namespace cleave::core
