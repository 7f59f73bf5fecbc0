#pragma once

// Ids, counts and times mostly have the same high bytes as the number before them, and in the low bytes a compressor
// finds little. It still searches for a match at every number. A frame that says just this takes no search. It is
// standard zstd (RFC 8878) or Snappy, which any decoder reads.

#include <string_view>

#include "base/array.h"

namespace cleave::core {

/// Little-endian numbers of 4 or 8 bytes, or single bytes, in padded memory. There is at least one.
struct PlainNumbers {
  std::string_view bytes;
  std::size_t width = 8;

  std::size_t size() const { return bytes.size() / width; }
};

/// How many bytes of each number a frame should spell out, to be smallest. All of them, if they share too little.
std::size_t best_low_bytes(PlainNumbers numbers);

/// These two replace `out` by a frame that holds `prefix` and then the numbers. `low_bytes` is their width, or at least
/// 1 and at least 3 less than the width.
void write_zstd_frame(std::string_view prefix, PlainNumbers numbers, std::size_t low_bytes, Array<char>& out);
void write_snappy_frame(std::string_view prefix, PlainNumbers numbers, std::size_t low_bytes, Array<char>& out);

}  // namespace cleave::core
