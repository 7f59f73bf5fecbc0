#pragma once

// Rows on their way to a segment. A fragment is one chunk of each column, end to end, so it is stored and fetched as
// one.

#include "base/buffer.h"
#include "frame/chunk_format.h"
#include "frame/values.h"
#include "split/assignment.h"

namespace cleave::core {

/// A sender's block for an Exchange: the rows that `grouping` gives each of the segments. Those of each wave can be
/// freed apart from the others.
Block make_fragments(const Block& columns, const Grouping& grouping, std::size_t segments,
                     std::uint32_t wave_size = UINT32_MAX, const LateColumns& late = {});

/// Packs the codes of fragments that will cross the network, where each byte costs far more than packing it. They
/// become slices of one allocation.
void pack_fragments(Block& fragments);

/// Reads fragments column by column, as if they were one. They must outlive it.
class FragmentReader {
 public:
  explicit FragmentReader(const Block& fragments);

  bool at_end() const { return rests_.empty() || rests_.front().empty(); }
  /// Texts point into the fragments.
  Values next_column();
  Buffer next_chunk();
  /// All columns that are left. With `records`, the one column stays a chunk of plain texts.
  Block rest(bool records);

 private:
  /// Valid until the next call.
  std::vector<ChunkView> next_pieces();

  std::vector<std::string_view> rests_;
  Array<char> unpacked_;
};

}  // namespace cleave::core
