#include "split/fragments.h"

#include "frame/join.h"

namespace cleave::core {

Block make_fragments(const Block& columns, const Grouping& grouping, std::size_t segments, std::uint32_t wave_size) {
  std::vector<std::uint32_t> waves;
  for (const std::uint32_t segment : grouping.present) waves.push_back(segment / wave_size);
  Block taken = take_end_to_end(columns, grouping.rows, waves);
  Block fragments(segments);
  for (std::size_t i = 0; i < taken.size(); ++i) fragments[grouping.present[i]] = std::move(taken[i]);
  return fragments;
}

FragmentReader::FragmentReader(const Block& fragments) {
  for (const Buffer& fragment : fragments) {
    if (!fragment.empty()) rests_.push_back(fragment.view());
  }
}

std::vector<ChunkView> FragmentReader::next_pieces() {
  std::vector<ChunkView> pieces;
  pieces.reserve(rests_.size());
  for (std::string_view& rest : rests_) {
    rest.remove_prefix(ChunkHeader::aligned(pieces.emplace_back(rest.data()).header.size()));
    // The fragments lie far apart, so the processor would fetch each one's next column only when it is read.
    prefetch(rest.substr(0, 8 * cache_line));
  }
  return pieces;
}

Values FragmentReader::next_column() { return decode_all(next_pieces()); }

Buffer FragmentReader::next_chunk() { return join_chunks(next_pieces()); }

Block FragmentReader::rest(bool records) {
  Block chunks;
  while (!at_end()) chunks.push_back(records ? encode_plainly(next_column().texts) : next_chunk());
  return chunks;
}

}  // namespace cleave::core
