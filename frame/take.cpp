#include <algorithm>

#include "frame/chunk.h"
#include "frame/chunk_format.h"

namespace cleave::core {
namespace {

template <class Code>
void gather_codes(const char* from, std::span<const std::uint32_t> rows, char* to) {
  const Code* __restrict codes = reinterpret_cast<const Code*>(from);
  const std::uint32_t* __restrict wanted = rows.data();
  Code* __restrict out = reinterpret_cast<Code*>(to);
  const std::size_t count = rows.size();
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) out[i] = codes[wanted[i]];
}

void gather_bits(const char* from, std::span<const std::uint32_t> rows, char* to) {
  for (std::size_t first = 0; first < rows.size(); first += 8) {
    unsigned byte = 0;
    for (std::size_t i = first; i < std::min(first + 8, rows.size()); ++i) {
      byte |= (from[rows[i] / 8] >> (rows[i] % 8) & 1U) << (i - first);
    }
    to[first / 8] = static_cast<char>(byte);
  }
}

/// The header for `count` of a chunk's rows. A sparse chunk's codes are stored in full.
ChunkHeader header_for(ChunkHeader header, std::size_t count) {
  header.rows = static_cast<std::uint32_t>(count);
  header.sparse = header.sparse && header.exceptions == 0;
  header.exceptions = 0;
  return header;
}

void take_codes(const ChunkView& chunk, std::span<const std::uint32_t> rows, char* out) {
  if (chunk.header.sparse) return;
  if (chunk.header.width == 1) return gather_bits(chunk.codes, rows, out);
  with_code_type(chunk.header.width, [&]<class Code>(Code) { gather_codes<Code>(chunk.codes, rows, out); });
}

Buffer take_plain(const ChunkView& chunk, std::span<const std::uint32_t> rows) {
  std::uint64_t text_bytes = 0;
  for (const std::uint32_t row : rows) text_bytes += chunk.text(row).size();
  ChunkHeader header = header_for(chunk.header, rows.size());
  header.texts = header.rows;
  header.text_bytes = plain_header(rows.size(), text_bytes).text_bytes;
  ChunkDraft draft(header);
  char* end = draft.text_bytes();
  for (const std::uint32_t row : rows) {
    const std::string_view text = chunk.text(row);
    copy_padded(end, text.data(), text.size());
    end += text.size();
  }
  std::uint32_t* offsets = draft.offsets();
  offsets[0] = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    offsets[i + 1] = offsets[i] + static_cast<std::uint32_t>(chunk.text(rows[i]).size());
  }
  take_codes(chunk, rows, draft.codes());
  return std::move(draft).finish();
}

/// Copies the codes and the dictionary as they are.
Buffer take_coded(const ChunkView& chunk, std::span<const std::uint32_t> rows) {
  const ChunkHeader header = header_for(chunk.header, rows.size());
  ChunkDraft draft(header);
  std::memcpy(draft.text_bytes(), chunk.text_bytes, header.exceptions_at() - sizeof header);
  take_codes(chunk, rows, draft.codes());
  return std::move(draft).finish();
}

/// Spreads a sparse chunk's codes out, so that they can be gathered.
Buffer densify(const ChunkView& chunk) {
  ChunkHeader header = header_for(chunk.header, chunk.header.rows);
  header.width = std::max<std::uint8_t>(header.width, 8);
  ChunkDraft draft(header);
  std::memcpy(draft.text_bytes(), chunk.text_bytes, header.exceptions_at() - sizeof header);
  with_code_type(header.width, [&]<class Code>(Code) {
    auto* codes = reinterpret_cast<Code*>(draft.codes());
    std::fill_n(codes, header.rows, static_cast<Code>(header.common));
    for (std::size_t i = 0; i < chunk.header.exceptions; ++i) {
      codes[chunk.exceptions[i]] =
          chunk.header.width == 1 ? chunk.codes[i / 8] >> (i % 8) & 1 : reinterpret_cast<const Code*>(chunk.codes)[i];
    }
  });
  return std::move(draft).finish();
}

Buffer take_dense(const Buffer& chunk, std::span<const std::uint32_t> rows) {
  const ChunkView view(chunk);
  if (view.header.meaning == Meaning::plain) return take_plain(view, rows);
  if (view.header.texts <= rows.size() / 2 + 1) return take_coded(view, rows);
  // Most of the dictionary would be dead weight. Only the codes are taken, and then looked up.
  ChunkHeader header = header_for(view.header, rows.size());
  header.meaning = Meaning::offset;
  header.texts = header.text_bytes = 0;
  ChunkDraft codes(header);
  take_codes(view, rows, codes.codes());
  Values ids = decode(std::move(codes).finish());
  Values texts{.storage = Storage::bytes, .texts = Array<std::string_view>(rows.size()), .nulls = std::move(ids.nulls)};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    texts.texts[i] = texts.is_null(i) ? empty_text() : view.text(ids.integers[i]);
  }
  return encode(texts);
}

}  // namespace

std::vector<Buffer> take_each(const Buffer& chunk, std::span<const std::span<const std::uint32_t>> selections) {
  const ChunkView view(chunk);
  const bool sparse = view.header.exceptions > 0;
  const Buffer dense = sparse ? densify(view) : chunk;
  std::vector<Buffer> pieces;
  pieces.reserve(selections.size());
  for (const auto rows : selections) {
    pieces.push_back(take_dense(dense, rows));
    if (sparse) pieces.back() = encode(decode(pieces.back()));
  }
  return pieces;
}

Buffer take(const Buffer& chunk, std::span<const std::uint32_t> rows) { return take_each(chunk, {&rows, 1}).front(); }

}  // namespace cleave::core
