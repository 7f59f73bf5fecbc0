#include "frame/row_marks.h"

#include "frame/chunk_format.h"
#include "frame/kernels.h"

namespace cleave::core {

void RowMarks::mark(std::span<const std::uint32_t> numbers, std::uint32_t number) {
  CLEAVE_ASSERT((numbers.size() + 63) / 64 == bits_.size());
  mark_equal(numbers.data(), numbers.size(), number, bits_.data());
}

std::optional<Buffer> RowMarks::take_from(const Buffer& chunk, std::size_t count) const {
  const ChunkView view(chunk);
  ChunkHeader header = view.header;
  if (!header.is_dense() || header.meaning == Meaning::plain || !header.is_worth_its_texts(count)) return std::nullopt;
  header.rows = static_cast<std::uint32_t>(count);
  ChunkDraft draft(header);
  std::memcpy(draft.text_bytes(), view.text_bytes, header.codes_at() - sizeof header);
  keep_marked_codes(view.codes, header.width, view.header.rows, reinterpret_cast<const std::uint8_t*>(bits_.data()),
                    draft.codes());
  return std::move(draft).finish();
}

}  // namespace cleave::core
