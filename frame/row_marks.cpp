#include "frame/row_marks.h"

#include "frame/chunk_format.h"
#include "frame/kernels.h"

namespace cleave::core {

void RowMarks::mark(std::span<const std::uint32_t> numbers, std::uint32_t number) {
  CLEAVE_ASSERT((numbers.size() + 63) / 64 == bits_.size());
  count_ += mark_equal(numbers.data(), numbers.size(), number, bits_.data());
}

std::optional<Block> RowMarks::take_each(const Buffer& chunk, std::span<const RowMarks> selections) {
  const ChunkView view(chunk);
  ChunkHeader header = view.header;
  const auto keeps_texts = [&header](const RowMarks& rows) { return header.is_worth_its_texts(rows.count_); };
  if (!header.is_dense() || header.meaning == Meaning::plain || !std::ranges::all_of(selections, keeps_texts))
    return std::nullopt;
  std::vector<ChunkDraft> drafts;
  std::vector<MarkedCodes> codes;
  for (const RowMarks& rows : selections) {
    header.rows = static_cast<std::uint32_t>(rows.count_);
    ChunkDraft& draft = drafts.emplace_back(header);
    std::memcpy(draft.text_bytes(), view.text_bytes, header.codes_at() - sizeof header);
    codes.push_back({rows.bits_.data(), draft.codes()});
  }
  keep_marked_codes(view.codes, header.width, view.header.rows, codes);
  Block taken;
  for (ChunkDraft& draft : drafts) taken.push_back(std::move(draft).finish());
  return taken;
}

}  // namespace cleave::core
