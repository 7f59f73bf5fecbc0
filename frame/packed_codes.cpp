// Codes are read as vectors, with a code in each lane. Each lane is a stream of bits of its own, so one shift serves
// all lanes, whatever their width.

#include "frame/packed_codes.h"

#include <limits>

namespace cleave::core {
namespace {

using CodeVector = std::uint64_t __attribute__((vector_size(16)));

CodeVector vector_at(const char* bytes, std::size_t index) {
  return load_unaligned<CodeVector>(bytes + index * sizeof(CodeVector));
}

void store_vector(CodeVector vector, char* bytes, std::size_t index) {
  std::memcpy(bytes + index * sizeof vector, &vector, sizeof vector);
}

std::size_t vectors_of(const ChunkHeader& header) {
  return (std::size_t{header.rows} * header.width / 8 + sizeof(CodeVector) - 1) / sizeof(CodeVector);
}

/// The lowest `bits` of each lane.
template <class Code>
constexpr std::uint64_t low_bits(unsigned bits) {
  constexpr std::uint64_t lowest = UINT64_MAX / std::numeric_limits<Code>::max();
  return (lowest << bits) - lowest;
}

template <class Code>
void pack_as(std::size_t vectors, unsigned bits, const char* codes, char* packed) {
  constexpr unsigned width = 8 * sizeof(Code);
  CodeVector open{};
  std::size_t at = 0;
  for (std::size_t i = 0; i < vectors; ++i, at += bits) {
    const CodeVector own = vector_at(codes, i) & low_bits<Code>(bits);
    const unsigned shift = at % width;
    const std::uint64_t taken = low_bits<Code>(shift);
    open |= own << shift & ~taken;
    if (shift + bits >= width) store_vector(std::exchange(open, own >> (width - shift) & taken), packed, at / width);
  }
  store_vector(open, packed, at / width);
}

template <class Code>
void unpack_as(std::size_t vectors, unsigned bits, const char* packed, char* codes) {
  constexpr unsigned width = 8 * sizeof(Code);
  for (std::size_t i = 0, at = 0; i < vectors; ++i, at += bits) {
    const unsigned shift = at % width;
    const std::uint64_t first = low_bits<Code>(width - shift);
    const CodeVector start = vector_at(packed, at / width) >> shift & first;
    const CodeVector end = vector_at(packed, at / width + 1) << (width - shift) & ~first;
    store_vector((start | end) & low_bits<Code>(bits), codes, i);
  }
}

}  // namespace

std::uint8_t packed_width_for(const ChunkView& chunk) {
  ChunkHeader header = chunk.header;
  if (!header.is_dense() || header.width > 32) return 0;
  header.packed_width = std::bit_width(chunk.code_bound() | (header.has_nulls ? header.null_code : 0) | 1);
  return header.codes_at() + packed_size(header) < header.size() ? header.packed_width : 0;
}

std::size_t packed_size(const ChunkHeader& header) {
  return (vectors_of(header) * header.packed_width + header.width - 1) / header.width * sizeof(CodeVector);
}

void pack_bits(const ChunkHeader& header, const char* codes, char* packed) {
  const auto pack = header.width == 8    ? pack_as<std::uint8_t>
                    : header.width == 16 ? pack_as<std::uint16_t>
                                         : pack_as<std::uint32_t>;
  pack(vectors_of(header), header.packed_width, codes, packed);
}

void unpack_bits(const ChunkHeader& header, const char* packed, char* codes) {
  const auto unpack = header.width == 8    ? unpack_as<std::uint8_t>
                      : header.width == 16 ? unpack_as<std::uint16_t>
                                           : unpack_as<std::uint32_t>;
  unpack(vectors_of(header), header.packed_width, packed, codes);
}

}  // namespace cleave::core
