#include "io/compress/gzip_stream.h"

#include <zlib.h>

#include "base/text.h"

namespace cleave::core {
namespace {

using namespace std::string_view_literals;

/// What a piece says of the bytes that went into it.
struct PieceHead {
  std::uint64_t crc = 0;
  std::uint64_t size = 0;
};

}  // namespace

Buffer gzip_piece(std::span<const Buffer> runs) {
  constexpr int bare_window = -15;
  constexpr std::size_t flush_bytes = 16;
  Array<Bytef> plain;
  for (const Buffer& run : runs) plain.append(run.as<Bytef>());
  const PieceHead head{crc32_z(0, plain.data(), plain.size()), plain.size()};

  z_stream state{};
  if (deflateInit2(&state, Z_DEFAULT_COMPRESSION, Z_DEFLATED, bare_window, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&state, &deflateEnd);
  Array<Bytef> piece(sizeof head + deflateBound(&state, plain.size()) + flush_bytes);
  std::memcpy(piece.data(), &head, sizeof head);
  state.next_in = plain.data();
  state.avail_in = plain.size();
  state.next_out = piece.data() + sizeof head;
  state.avail_out = piece.size() - sizeof head;
  const int status = deflate(&state, Z_SYNC_FLUSH);
  if (status != Z_OK || state.avail_out == 0) fail("cannot compress: ", zError(status));
  piece.resize(sizeof head + state.total_out);
  return Buffer(std::move(piece));
}

std::string_view GzipStream::opening() { return "\x1F\x8B\x08\0\0\0\0\0\0\x03"sv; }

std::string_view GzipStream::add(const Buffer& piece) {
  const auto head = load_unaligned<PieceHead>(piece.data());
  crc_ = crc32_combine(crc_, head.crc, static_cast<z_off_t>(head.size));
  size_ += head.size;
  return piece.view().substr(sizeof head);
}

std::string GzipStream::closing() const {
  // An empty last block, and then the checksum and the size, with their low bytes first.
  std::string bytes("\x03\0"sv);
  const std::uint64_t trailer = size_ << 32 | crc_;
  for (int shift = 0; shift < 64; shift += 8) bytes.push_back(static_cast<char>(trailer >> shift));
  return bytes;
}

}  // namespace cleave::core
