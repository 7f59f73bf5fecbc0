#include "split/fragments.h"

#include "frame/join.h"
#include "frame/packed_codes.h"

namespace cleave::core {
namespace {

std::size_t size_in_fragment(const ChunkHeader& header) {
  return header.packed_width == 0 ? ChunkHeader::aligned(header.size()) : header.codes_at() + packed_size(header);
}

}  // namespace

Block make_fragments(const Block& columns, const Grouping& grouping, std::size_t segments, std::uint32_t wave_size,
                     const LateColumns& late) {
  std::vector<std::uint32_t> waves;
  for (const std::uint32_t segment : grouping.present) waves.push_back(segment / wave_size);
  Block taken = take_end_to_end(columns, grouping.rows, waves, late);
  Block fragments(segments);
  for (std::size_t i = 0; i < taken.size(); ++i) fragments[grouping.present[i]] = std::move(taken[i]);
  return fragments;
}

void pack_fragments(Block& fragments) {
  std::vector<ChunkView> chunks;
  std::vector<std::size_t> ends{0};
  for (const Buffer& fragment : fragments) {
    ends.push_back(ends.back());
    for (std::string_view rest = fragment.view(); !rest.empty();) {
      ChunkView& chunk = chunks.emplace_back(rest.data());
      rest.remove_prefix(size_in_fragment(chunk.header));
      chunk.header.packed_width = packed_width_for(chunk);
      ends.back() += size_in_fragment(chunk.header);
    }
  }
  Array<char> bytes(ends.back());
  char* out = bytes.data();
  for (const ChunkView& chunk : chunks) {
    const ChunkHeader& header = chunk.header;
    std::memcpy(out, &header, sizeof header);
    std::memcpy(out + sizeof header, chunk.text_bytes,
                (header.packed_width == 0 ? size_in_fragment(header) : header.codes_at()) - sizeof header);
    if (header.packed_width != 0) pack_bits(header, chunk.codes, out + header.codes_at());
    out += size_in_fragment(header);
  }
  const Buffer all(std::move(bytes));
  for (std::size_t i = 0; i < fragments.size(); ++i) fragments[i] = all.slice(ends[i], ends[i + 1] - ends[i]);
}

FragmentReader::FragmentReader(const Block& fragments) {
  for (const Buffer& fragment : fragments) {
    if (!fragment.empty()) prefetch(rests_.emplace_back(fragment.view()).substr(0, 2 * cache_line));
  }
}

std::vector<ChunkView> FragmentReader::next_pieces() {
  std::vector<ChunkView> pieces;
  pieces.reserve(rests_.size());
  std::size_t unpacked_size = 0;
  for (std::string_view& rest : rests_) {
    const ChunkHeader& header = pieces.emplace_back(rest.data()).header;
    rest.remove_prefix(size_in_fragment(header));
    // The fragments lie far apart, so the processor would fetch each one's next column only when it is read.
    prefetch(rest.substr(0, 2 * cache_line));
    if (header.packed_width != 0) unpacked_size += ChunkHeader::aligned(header.size() - header.codes_at());
  }
  unpacked_.resize(unpacked_size);
  char* out = unpacked_.data();
  for (ChunkView& piece : pieces) {
    if (piece.header.packed_width == 0) continue;
    unpack_bits(piece.header, std::exchange(piece.codes, out), out);
    piece.header.packed_width = 0;
    out += ChunkHeader::aligned(piece.header.size() - piece.header.codes_at());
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
