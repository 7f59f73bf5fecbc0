#include "split/fragments.h"

#include <algorithm>

#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/join.h"

namespace cleave::core {

Block make_fragments(const Block& columns, const Grouping& grouping, std::size_t buckets) {
  std::vector<Block> pieces;
  std::size_t size = 0;
  for (const Buffer& column : columns)
    size += bytes_of(pieces.emplace_back(take_each(column, grouping.rows))) + 8 * grouping.rows.size();
  Array<char> bytes;
  bytes.reserve(size);
  std::vector<std::size_t> ends{0};
  for (std::size_t i = 0; i < grouping.present.size(); ++i) {
    for (const Block& column : pieces) {
      copy_padded(bytes.extend(column[i].size()), column[i].data(), column[i].size());
      bytes.resize(ChunkHeader::aligned(bytes.size()), 0);
    }
    ends.push_back(bytes.size());
  }
  const Buffer all(std::move(bytes));
  Block fragments(buckets);
  for (std::size_t i = 0; i < grouping.present.size(); ++i)
    fragments[grouping.present[i]] = all.slice(ends[i], ends[i + 1] - ends[i]);
  return fragments;
}

FragmentReader::FragmentReader(const Block& fragments) {
  std::ranges::remove_copy_if(fragments, std::back_inserter(rests_), &Buffer::empty);
}

Block FragmentReader::next_pieces() {
  Block pieces = rests_;
  for (Buffer& rest : rests_) {
    const std::size_t size = ChunkHeader::aligned(load_unaligned<ChunkHeader>(rest.data()).size());
    rest = rest.slice(size, rest.size() - size);
  }
  return pieces;
}

Values FragmentReader::next_column() { return decode_all(next_pieces()); }

Buffer FragmentReader::next_chunk(std::span<const std::uint32_t> order) { return take_from_all(next_pieces(), order); }

}  // namespace cleave::core
