#include "frame/join.h"

#include <algorithm>

#include "base/key_table.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"

namespace cleave::core {
namespace {

std::size_t rows_in(std::span<const Buffer> chunks) {
  std::size_t rows = 0;
  for (const Buffer& chunk : chunks) rows += rows_of(chunk);
  return rows;
}

bool have_small_dictionaries(std::span<const Buffer> chunks) {
  std::size_t texts = 0;
  for (const Buffer& chunk : chunks) {
    const auto header = load_unaligned<ChunkHeader>(chunk.data());
    if (!header.has_texts() || (header.sparse && header.meaning == Meaning::dictionary)) return false;
    texts += header.texts;
  }
  return texts < rows_in(chunks) / 2;
}

Buffer take_from_dictionaries(std::span<const Buffer> chunks, std::span<const std::uint32_t> rows) {
  KeyTable table;
  Array<std::uint32_t> numbers;
  numbers.reserve(rows_in(chunks));
  for (const Buffer& chunk : chunks) {
    const auto [values, choices] = factor(chunk);
    Array<std::uint32_t> own(values.size());
    table.intern(values.texts, own.data());
    for (std::size_t i = 0; i < values.nulls.size(); ++i) own[i] = values.is_null(i) ? KeyTable::absent : own[i];
    if (choices.empty()) numbers.append(own);
    std::ranges::transform(choices, numbers.extend(choices.size()), [&](std::uint32_t choice) { return own[choice]; });
  }
  const auto null = static_cast<std::uint32_t>(table.size());
  Factors taken{{Storage::bytes}, Array<std::uint32_t>(rows.size())};
  std::ranges::transform(rows, taken.choices.begin(), [&](std::uint32_t row) { return std::min(numbers[row], null); });
  taken.values.resize(null + 1);
  for (std::uint32_t i = 0; i < null; ++i) taken.values.texts[i] = table.key(i);
  taken.values.set_null(null);
  return encode(taken);
}

}  // namespace

Values decode_all(std::span<const Buffer> chunks) {
  Values values = decode(chunks.front());
  const std::size_t first_rows = values.size();
  values.resize(rows_in(chunks));  // Makes room for all at once.
  values.resize(first_rows);
  for (const Buffer& chunk : chunks.subspan(1)) decode_onto(chunk, values);
  return values;
}

Buffer take_from_all(std::span<const Buffer> chunks, std::span<const std::uint32_t> rows) {
  return have_small_dictionaries(chunks) ? take_from_dictionaries(chunks, rows)
                                         : encode(decode_all(chunks).gather(rows));
}

}  // namespace cleave::core
