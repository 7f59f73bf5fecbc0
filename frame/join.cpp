#include "frame/join.h"

#include "base/key_table.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"

namespace cleave::core {
namespace {

std::size_t rows_in(std::span<const ChunkView> chunks) {
  std::size_t rows = 0;
  for (const ChunkView& chunk : chunks) rows += chunk.header.rows;
  return rows;
}

std::vector<ChunkView> views_of(std::span<const Block> blocks, std::size_t column) {
  std::vector<ChunkView> chunks;
  for (const Block& block : blocks) chunks.emplace_back(block[column]);
  return chunks;
}

bool have_small_dictionaries(std::span<const ChunkView> chunks) {
  std::size_t texts = 0;
  for (const ChunkView& chunk : chunks) {
    const ChunkHeader& header = chunk.header;
    if (!header.has_texts() || (header.sparse && header.meaning == Meaning::dictionary)) return false;
    texts += header.texts;
  }
  return texts < rows_in(chunks) / 2;
}

Buffer join_dictionaries(std::span<const ChunkView> chunks) {
  KeyTable table;
  Factors joined{{Storage::bytes}, {}};
  Array<std::uint32_t>& numbers = joined.choices;
  numbers.reserve(rows_in(chunks));
  for (const ChunkView& chunk : chunks) {
    const auto [values, choices] = factor(chunk);
    Array<std::uint32_t> own(values.size());
    table.intern(values.texts, own.data());
    for (std::size_t i = 0; i < values.nulls.size(); ++i) own[i] = values.is_null(i) ? KeyTable::absent : own[i];
    if (choices.empty()) numbers.append(own);
    std::ranges::transform(choices, numbers.extend(choices.size()), [&](std::uint32_t choice) { return own[choice]; });
  }
  const auto null = static_cast<std::uint32_t>(table.size());
  for (std::uint32_t& number : numbers) number = std::min(number, null);
  joined.values.resize(null + 1);
  for (std::uint32_t i = 0; i < null; ++i) joined.values.texts[i] = table.key(i);
  joined.values.set_null(null);
  return encode(joined);
}

bool have_one_scale(std::span<const ChunkView> chunks) {
  return std::ranges::all_of(chunks, [&first = chunks.front().header](const ChunkView& chunk) {
    return !first.has_texts() && chunk.header.meaning == first.meaning && chunk.header.exponent == first.exponent;
  });
}

Buffer join_codes(std::span<const ChunkView> chunks) {
  std::vector<ChunkView> as_integers(chunks.begin(), chunks.end());
  for (ChunkView& chunk : as_integers) {
    chunk.header.meaning = Meaning::offset;
    chunk.header.exponent = 0;
  }
  return encode_like(chunks.front().header, decode_all(as_integers));
}

}  // namespace

Values decode_column(std::span<const Block> blocks, std::size_t column, Storage storage) {
  return blocks.empty() ? Values{storage} : decode_all(views_of(blocks, column));
}

Values decode_all(std::span<const ChunkView> chunks) {
  CLEAVE_ASSERT(!chunks.empty());
  Values values;
  decode_onto(chunks.front(), values);
  values.resize(rows_in(chunks));  // Makes room for all at once.
  values.resize(chunks.front().header.rows);
  for (const ChunkView& chunk : chunks.subspan(1)) decode_onto(chunk, values);
  return values;
}

Buffer join_chunks(std::span<const ChunkView> chunks) {
  CLEAVE_ASSERT(!chunks.empty());
  if (have_one_scale(chunks)) return join_codes(chunks);
  return have_small_dictionaries(chunks) ? join_dictionaries(chunks) : encode(decode_all(chunks));
}

Buffer join_column(std::span<const Block> blocks, std::size_t column) {
  return blocks.size() == 1 ? blocks.front()[column] : join_chunks(views_of(blocks, column));
}

}  // namespace cleave::core
