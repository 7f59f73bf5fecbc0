#include "frame/stored_block.h"

#include <bit>
#include <cstddef>

#include "frame/chunk_format.h"

namespace cleave::core {
namespace {

void clear_padding(char* chunk) {
  const auto header = load_unaligned<ChunkHeader>(chunk);
  const auto clear = [chunk](std::size_t from, std::size_t to) { std::memset(chunk + from, 0, to - from); };
  chunk[offsetof(ChunkHeader, exponent) + 1] &= 0b11;  // The two flags.
  clear(offsetof(ChunkHeader, code_limit), offsetof(ChunkHeader, base));
  clear(sizeof header + header.text_bytes, header.offsets_at());
  if (header.has_texts()) clear(header.offsets_at() + (header.texts + std::size_t{1}) * 4, header.exceptions_at());
  clear(header.exceptions_at() + header.exceptions * std::size_t{4}, header.codes_at());
  if (const std::size_t bits = header.stored_codes() * header.width % 8; bits > 0)
    chunk[header.size() - 1] = static_cast<char>(chunk[header.size() - 1] & ((1 << bits) - 1));
  clear(header.size(), ChunkHeader::aligned(header.size()));
}

bool is_chunk_of(const Buffer& chunk, const Field& field, std::uint64_t rows) {
  if (chunk.size() < sizeof(ChunkHeader)) return false;
  const auto header = load_unaligned<ChunkHeader>(chunk.data());
  const bool has_width =
      header.width == 1 || (header.width >= 8 && header.width <= 64 && std::has_single_bit(header.width));
  return has_width && header.packed_width == 0 && header.code_limit == 0 && header.rows == rows &&
         header.meaning <= Meaning::plain && header.exponent < powers_of_ten.size() &&
         header.has_texts() == (field.type.storage() == Storage::bytes) && header.size() == chunk.size();
}

}  // namespace

Array<char> store_block(std::span<const Buffer> chunks) {
  Array<char> stored;
  stored.reserve(bytes_of(chunks) + 16 * chunks.size());
  stored.resize(8 * chunks.size());
  for (std::size_t column = 0; column < chunks.size(); ++column) {
    const std::uint64_t size = ChunkView(chunks[column]).header.size();
    CLEAVE_ASSERT(size <= chunks[column].size());
    std::memcpy(stored.data() + 8 * column, &size, sizeof size);
    const std::size_t at = stored.size();
    stored.resize(at + ChunkHeader::aligned(size));
    std::memcpy(stored.data() + at, chunks[column].data(), size);
    clear_padding(stored.data() + at);
  }
  return stored;
}

std::optional<Block> load_block(const Buffer& stored, const Schema& schema, std::uint64_t rows) {
  Block chunks;
  std::size_t at = 8 * schema.size();
  for (const Field& field : schema) {
    if (at > stored.size()) return std::nullopt;
    const auto size = load_unaligned<std::uint64_t>(stored.data() + 8 * chunks.size());
    if (size > stored.size() - at || !is_chunk_of(chunks.emplace_back(stored.slice(at, size)), field, rows))
      return std::nullopt;
    at += ChunkHeader::aligned(size);
  }
  return at == stored.size() ? std::optional(std::move(chunks)) : std::nullopt;
}

}  // namespace cleave::core
