#pragma once

#include "base/assert.h"
#include "frame/chunk_format.h"

namespace cleave::core {

/// Records that are written one after another, to become a chunk of plain texts.
struct RecordsBuilder {
  explicit RecordsBuilder(std::size_t expected_bytes) { bytes.reserve(expected_bytes); }

  void end_record(std::string_view last_bytes) {
    bytes.append(last_bytes);
    offsets.push_back(static_cast<std::uint32_t>(bytes.size() - sizeof(ChunkHeader)));
  }

  Buffer finish() && {
    const ChunkHeader header = plain_header(offsets.size() - 1, bytes.size() - sizeof(ChunkHeader));
    ChunkDraft draft(header, std::move(bytes));
    std::ranges::copy(offsets, draft.offsets());
    return std::move(draft).finish();
  }

  Array<char> bytes{sizeof(ChunkHeader)};
  Array<std::uint32_t> offsets{1, 0};
};

/// Copies a chunk of records with a cell inserted into each. `place(record, choice)` gives the offset and the bytes.
Buffer splice_cells(const Buffer& chunk, std::span<const std::uint32_t> choices, const auto& place) {
  const ChunkView records(chunk);
  CLEAVE_ASSERT(records.header.rows == choices.size());
  RecordsBuilder out(chunk.size() + 16 * choices.size());
  for (std::size_t row = 0; row < choices.size(); ++row) {
    const std::string_view record = records.text(row);
    const auto [offset, cell] = place(record, choices[row]);
    copy_padded(out.bytes.extend(offset), record.data(), offset);
    out.bytes.append(cell);
    out.end_record(record.substr(offset));
  }
  return std::move(out).finish();
}

}  // namespace cleave::core
