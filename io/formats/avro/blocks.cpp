#include "io/formats/avro/blocks.h"

#include "base/text.h"
#include "frame/chunk_format.h"
#include "io/formats/avro/limits.h"
#include "io/table/input_checksum.h"

namespace cleave::core::avro {
namespace {

constexpr std::size_t room = sizeof(ChunkHeader);

bool is_own_header(std::string_view bytes, const FileNotes& notes) try {
  return Header::of(bytes).hash() == notes.header_hash;
} catch (const Damage&) {
  return false;
}

/// Polars writes the header again before each chunk of a frame. Such a repeat counts as a block without records.
BlockPlace place_of_header(const InputBytes& input, std::uint64_t start, const FileNotes& notes) {
  Array<char> header;
  input.append(start, notes.header_bytes, header);
  if (!is_own_header(view_of(header), notes))
    throw Damage{"it is the header of another file; Avro files cannot be joined end to end, so name each of them"};
  return {start, start + notes.header_bytes - sync_size, 0, 0};
}

/// `head` is padded, and holds the file's bytes from `start`.
BlockPlace parse_place(std::string_view head, const InputBytes& input, std::uint64_t start, const FileNotes& notes) {
  if (head.starts_with(magic)) return place_of_header(input, start, notes);
  Cursor cursor(head);
  const auto [rows, bytes] = BlockHead::read(cursor);
  const BlockPlace place{start, start + (cursor.at - head.data()), bytes, rows};
  if (place.end() > input.size()) throw Damage{"the file ends inside it"};
  return place;
}

void check_marker(std::string_view found, std::string_view sync) {
  if (found != sync) throw Damage{"it does not end with the file's sync marker"};
}

[[noreturn]] void fail_large() {
  throw Damage{cat("it makes a piece of more than ", size_text(largest_piece),
                   ", which is the limit where the first block is small; lower ", option("chunk-size"))};
}

class PieceUnpacker {
 public:
  PieceUnpacker(const InputBytes& input, const FileNotes& notes, const Piece& piece)
      : input_(input), notes_(notes), piece_(piece), first_(piece.exact ? piece.begin : piece.begin - sync_size) {
    // The last block ends after the range, unless the piece has been scanned. One read mostly brings it all.
    const std::uint64_t beyond = piece.rows ? 0 : std::min<std::uint64_t>(notes.block_bytes * 5 / 4, 1 << 20);
    stored_.reserve(room + piece.end - first_ + (piece.rows ? 0 : notes.block_bytes * 5 / 4));
    view(first_, piece.end + beyond - first_);
  }

  UnpackedPiece unpack(bool takes_checksums) && {
    PieceReport& report = out_.report;
    if (takes_checksums)
      report.block_hashes = hash_blocks_ending_in(input_, piece_.begin, view(piece_.begin, piece_.end - piece_.begin));
    report.begin = report.end = piece_.exact ? piece_.begin : guess_start();
    try {
      while (report.end < piece_.end) report.end = add_block(report.end);
    } catch (const Damage& damage) {
      report.fault = block_fault(report.end, damage);
    }
    if (notes_.codec == Codec::null) out_.bytes = std::move(stored_);
    return std::move(out_);
  }

 private:
  /// Up to `count` bytes of the file, which last until the next call.
  std::string_view view(std::uint64_t offset, std::uint64_t count) {
    const std::uint64_t end = std::min(offset + count, input_.size());
    const std::uint64_t held_end = first_ + stored_.size() - room;
    if (end > held_end) input_.append(held_end, end - held_end, stored_);
    return {stored_.data() + place_of(offset), end - offset};
  }
  std::size_t place_of(std::uint64_t offset) const { return room + offset - first_; }

  /// A block starts after each sync marker, unless a record happens to hold those bytes.
  std::uint64_t guess_start() {
    const std::string_view range = view(first_, piece_.end - 1 - first_);
    const void* found = memmem(range.data(), range.size(), notes_.sync.data(), sync_size);
    return found == nullptr ? PieceReport::unsure
                            : first_ + (static_cast<const char*>(found) - range.data()) + sync_size;
  }

  /// Returns where the next one starts.
  std::uint64_t add_block(std::uint64_t start) {
    const BlockPlace place = parse_place(view(start, BlockHead::longest), input_, start, notes_);
    if (place.end() - first_ > largest_piece) {
      find_block(input_, start, notes_);
      fail_large();
    }
    const std::string_view block = view(place.content, place.bytes + sync_size);
    check_marker(block.substr(place.bytes), notes_.sync);
    if (notes_.codec == Codec::null) {
      out_.runs.push_back({start, place.rows, place_of(place.content), place.bytes});
    } else if (place.rows > 0 || place.bytes > 0) {
      const std::size_t begin = out_.bytes.size();
      if (begin == room) out_.bytes.reserve(room + expected_size(std::max(piece_.end - start, place.bytes)));
      if (!append_unpacked(*unpack_block(notes_.codec, block.substr(0, place.bytes)), expected_size(place.bytes),
                           largest_piece - begin, out_.bytes))
        fail_large();
      out_.runs.push_back({start, place.rows, begin, out_.bytes.size() - begin});
    }
    return place.end();
  }

  /// A little more than the first block suggests.
  std::uint64_t expected_size(std::uint64_t stored) const {
    const std::uint64_t size = stored * notes_.unpacked_bytes / std::max<std::uint64_t>(notes_.block_bytes, 1);
    return std::min(size + size / 4, std::uint64_t{64} << 20);
  }

  const InputBytes& input_;
  const FileNotes& notes_;
  const Piece& piece_;
  /// The offset of the first byte in `stored_`, after its room.
  std::uint64_t first_;
  Array<char> stored_ = Array<char>(room);
  UnpackedPiece out_;
};

}  // namespace

UnpackedPiece::UnpackedPiece() : bytes(room) {}

UnpackedPiece unpack_piece(const InputBytes& input, const FileNotes& notes, const Piece& piece, bool takes_checksums) {
  return PieceUnpacker(input, notes, piece).unpack(takes_checksums);
}

BlockPlace find_block(const InputBytes& input, std::uint64_t start, const FileNotes& notes) {
  Array<char> bytes(0);
  input.append(start, BlockHead::longest, bytes);
  const BlockPlace place = parse_place(view_of(bytes), input, start, notes);
  bytes.clear();
  input.append(place.end() - sync_size, sync_size, bytes);
  check_marker(view_of(bytes), notes.sync);
  return place;
}

bool append_unpacked(Stream& records, std::uint64_t expected, std::uint64_t most, Array<char>& out) {
  for (std::uint64_t step = expected + 4096; most > 0; step *= 2) {
    const std::size_t size = out.size();
    const std::size_t wanted = std::min(step, most);
    const std::size_t count = records.fill({out.extend(wanted), wanted});
    out.resize(size + count);
    if (count < wanted) return true;
    most -= count;
  }
  return false;
}

Fault block_fault(std::uint64_t offset, const Damage& damage) {
  return {offset, "cannot read the block that starts here: " + damage.problem};
}

}  // namespace cleave::core::avro
