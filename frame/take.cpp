
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/kernels.h"

namespace cleave::core {
namespace {

using Selection = std::span<const std::uint32_t>;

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
  header.packed_width = 0;  // A checkpoint leaves these bits undefined.
  return header;
}

void take_codes(const ChunkView& chunk, std::span<const std::uint32_t> rows, char* out, UpcomingCodes upcoming = {}) {
  CLEAVE_ASSERT(chunk.header.exceptions == 0);
  if (chunk.header.sparse) return;
  if (chunk.header.width == 1) return gather_bits(chunk.codes, rows, out);
  gather_codes(chunk.codes, chunk.header.width, chunk.header.rows, rows.data(), rows.size(), out, upcoming);
}

/// The header of some rows, if their texts and codes can be copied as they are.
std::optional<ChunkHeader> header_of_copy(const ChunkView& chunk, Selection rows) {
  if (chunk.header.exceptions > 0) return std::nullopt;
  ChunkHeader header = header_for(chunk.header, rows.size());
  if (header.meaning != Meaning::plain)
    return header.is_worth_its_texts(rows.size()) ? std::optional(header) : std::nullopt;
  std::uint64_t text_bytes = 0;
  for (const std::uint32_t row : rows) text_bytes += chunk.text(row).size();
  header.texts = header.rows;
  header.text_bytes = plain_header(rows.size(), text_bytes).text_bytes;
  return header;
}

/// Writes the chunk that has this header. Plain texts may spill into the padding after it.
void write_copy(const ChunkView& chunk, Selection rows, const ChunkHeader& header, char* out,
                UpcomingCodes upcoming = {}) {
  CLEAVE_ASSERT(header.rows == rows.size());
  std::memcpy(out, &header, sizeof header);
  char* texts = out + sizeof header;
  if (header.meaning == Meaning::plain) {
    for (const std::uint32_t row : rows) {
      const std::string_view text = chunk.text(row);
      copy_padded(texts, text.data(), text.size());
      texts += text.size();
    }
    auto* offsets = reinterpret_cast<std::uint32_t*>(out + header.offsets_at());
    offsets[0] = 0;
    for (std::size_t i = 0; i < rows.size(); ++i)
      offsets[i + 1] = offsets[i] + static_cast<std::uint32_t>(chunk.text(rows[i]).size());
  } else {
    std::memcpy(texts, chunk.text_bytes, header.exceptions_at() - sizeof header);
  }
  take_codes(chunk, rows, out + header.codes_at(), upcoming);
}

/// The processor's prefetcher sees no pattern in scattered rows, so each of them would wait for memory.
void prefetch_codes(const ChunkView& chunk) {
  prefetch(std::span(chunk.codes, chunk.header.stored_codes() * chunk.header.width / 8));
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
  if (const auto header = header_of_copy(view, rows)) {
    Array<char> bytes(header->size());
    write_copy(view, rows, *header, bytes.data());
    return Buffer(std::move(bytes));
  }
  CLEAVE_ASSERT(view.header.meaning == Meaning::dictionary);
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
  const auto is_scattered = [&](Selection rows) {
    return rows.size() > std::max(16U, view.header.rows / 8) && !std::ranges::is_sorted(rows.first(16));
  };
  if (std::ranges::any_of(selections, is_scattered)) prefetch_codes(view);
  std::vector<Buffer> pieces;
  pieces.reserve(selections.size());
  for (const auto rows : selections) {
    pieces.push_back(take_dense(dense, rows));
    if (sparse) pieces.back() = encode(decode(pieces.back()));
  }
  return pieces;
}

Block take_end_to_end(const Block& columns, std::span<const Selection> selections, std::span<const std::uint32_t> waves,
                      const LateColumns& late) {
  CLEAVE_ASSERT(waves.size() == selections.size());
  const std::size_t count = selections.size();
  std::vector<ChunkHeader> headers;
  headers.reserve(columns.size() * count);
  // For the columns that cannot be copied straight into place.
  std::vector<Block> taken(columns.size());
  std::vector<std::size_t> sizes;
  for (const Selection rows : selections) sizes.push_back(late.count * header_for({.width = 64}, rows.size()).size());
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const ChunkView view(columns[column]);
    for (const Selection rows : selections) {
      const auto header = taken[column].empty() ? header_of_copy(view, rows) : std::nullopt;
      if (!header && taken[column].empty()) taken[column] = take_each(columns[column], selections);
      headers.push_back(header.value_or(ChunkHeader{}));
    }
    for (std::size_t i = 0; i < count; ++i)
      sizes[i] +=
          ChunkHeader::aligned(taken[column].empty() ? headers[column * count + i].size() : taken[column][i].size());
  }

  Block slices;
  slices.reserve(count);
  std::vector<char*> ends;
  for (std::size_t first = 0; first < count; first = slices.size()) {
    std::size_t total = 0;
    std::size_t last = first;
    for (; last < count && waves[last] == waves[first]; ++last) total += sizes[last] + padding;
    Array<char> bytes(total);
    char* const start = bytes.data();
    const Buffer wave(std::move(bytes));
    for (std::size_t i = first, at = 0; i < last; at += sizes[i++] + padding) {
      slices.push_back(wave.slice(at, sizes[i]));
      ends.push_back(start + at);
    }
  }
  const auto end_after = [&](std::size_t i) { return i + 1 < count ? ends[i + 1] : ends.front(); };
  if (!columns.empty()) prefetch_codes(ChunkView(columns.front()));
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const ChunkView view(columns[column]);
    const ChunkView next(columns[std::min(column + 1, columns.size() - 1)]);
    for (std::size_t i = 0, rows_done = 0; i < count; rows_done += selections[i++].size()) {
      const ChunkHeader& header = headers[column * count + i];
      if (taken[column].empty()) {
        const bool has_upcoming = rows_done + selections[i].size() <= next.header.stored_codes();
        write_copy(
            view, selections[i], header, ends[i],
            {has_upcoming ? next.codes + rows_done * next.header.width / 8 : nullptr, next.header.width, end_after(i)});
      } else {
        std::ranges::copy(taken[column][i].view(), ends[i]);
      }
      ends[i] += ChunkHeader::aligned(taken[column].empty() ? header.size() : taken[column][i].size());
    }
  }
  for (std::size_t index = 0; index < late.count; ++index) {
    const Buffer chunk = late.make(index);
    const ChunkView view(chunk);
    for (std::size_t i = 0; i < count; ++i) {
      const ChunkHeader header = header_for(view.header, selections[i].size());
      write_copy(view, selections[i], header, ends[i], {.out = end_after(i)});
      ends[i] += header.size();
    }
  }
  CLEAVE_ASSERT(count == 0 || ends.back() == slices.back().data() + sizes.back());
  return slices;
}

Buffer take(const Buffer& chunk, std::span<const std::uint32_t> rows) { return take_each(chunk, {&rows, 1}).front(); }

}  // namespace cleave::core
