#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "frame/chunk_format.h"

namespace cleave::core {

/// Records that are written one after another, to become a chunk of plain texts.
struct RecordsDraft {
  explicit RecordsDraft(std::size_t expected_bytes) { bytes.reserve(expected_bytes); }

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

}  // namespace cleave::core
