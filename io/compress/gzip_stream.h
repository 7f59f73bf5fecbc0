#pragma once

// A gzip file of one member, for readers that stop after the first. Its pieces can still be compressed at the same
// time, as pigz does it: each ends on a whole byte, and their checksums are combined.

#include "base/buffer.h"

namespace cleave::core {

/// Thread-safe. The result means something only to a GzipStream.
Buffer gzip_piece(std::span<const Buffer> runs);

/// Gives the bytes of the file, in the order of its methods. Belongs to one thread at a time.
class GzipStream {
 public:
  static std::string_view opening();
  /// The result points into the piece.
  std::string_view add(const Buffer& piece);
  std::string closing() const;

 private:
  std::uint32_t crc_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace cleave::core
