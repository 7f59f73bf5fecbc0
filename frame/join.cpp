#include "frame/join.h"

#include "base/key_table.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/kernels.h"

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

const ChunkView& later_than(std::span<const ChunkView> chunks, const ChunkView& current) {
  return chunks[std::min<std::size_t>(&current - chunks.data() + 2, chunks.size() - 1)];
}

/// Small chunks that lie far apart would each wait for memory, so their codes are asked for a little ahead.
void prefetch_after(std::span<const ChunkView> chunks, const ChunkView& current) {
  constexpr std::size_t most_bytes = 4096;
  const ChunkView& later = later_than(chunks, current);
  prefetch(std::span(later.codes, std::min(later.header.stored_codes() * later.header.width / 8, most_bytes)));
}

bool has_dense_dictionary(const ChunkView& chunk) {
  return chunk.header.meaning == Meaning::dictionary && chunk.header.is_dense();
}

/// Appends the number of each code's text or, without a dense dictionary, of each row's. Null is KeyTable::absent.
void number_texts(const ChunkView& chunk, KeyTable& table, Array<std::string_view>& scratch,
                  Array<std::uint32_t>& numbers) {
  const ChunkHeader& header = chunk.header;
  if (has_dense_dictionary(chunk)) {
    scratch.resize(header.texts - header.base);
    for (std::size_t code = 0; code < scratch.size(); ++code) scratch[code] = chunk.text(header.base + code);
    std::uint32_t* own = numbers.extend(std::max<std::size_t>(scratch.size(), header.null_code + 1));
    std::fill(own + scratch.size(), numbers.end(), KeyTable::absent);
    table.intern(scratch, own);
    if (header.has_nulls) own[header.null_code] = KeyTable::absent;
    return;
  }
  Values values;
  decode_onto(chunk, values);
  std::uint32_t* own = numbers.extend(header.rows);
  table.intern(values.texts, own);
  for (std::size_t row = 0; row < values.nulls.size(); ++row) {
    if (values.is_null(row)) own[row] = KeyTable::absent;
  }
}

template <class Code>
void write_numbers(const ChunkView& chunk, const std::uint32_t* numbers, Code* __restrict out) {
  if (!has_dense_dictionary(chunk)) return static_cast<void>(std::copy_n(numbers, chunk.header.rows, out));
  with_code_type(chunk.header.width, [&]<class Old>(Old) {
    const auto* codes = reinterpret_cast<const Old*>(chunk.codes);
#pragma GCC unroll 4
    for (std::size_t row = 0, rows = chunk.header.rows; row < rows; ++row) out[row] = numbers[codes[row]];
  });
}

Buffer join_dictionaries(std::span<const ChunkView> chunks) {
  KeyTable table;
  Array<std::string_view> scratch;
  Array<std::uint32_t> numbers(0);
  std::vector<std::size_t> starts;
  for (const ChunkView& chunk : chunks) {
    prefetch_after(chunks, chunk);
    starts.push_back(numbers.size());
    number_texts(chunk, table, scratch, numbers);
  }
  const auto texts = static_cast<std::uint32_t>(table.size());
  const bool has_nulls = std::ranges::any_of(chunks, [](const ChunkView& chunk) { return chunk.header.has_nulls; });
  for (std::uint32_t& number : numbers) number = std::min(number, texts);
  const ChunkHeader header = dense_dictionary_header(rows_in(chunks), texts, table.bytes().size(), has_nulls);
  ChunkDraft draft = draft_dictionary(header, table);
  with_code_type(header.width, [&]<class Code>(Code) {
    auto* out = reinterpret_cast<Code*>(draft.codes());
    for (std::size_t i = 0; i < chunks.size(); out += chunks[i++].header.rows)
      write_numbers(chunks[i], &numbers[starts[i]], out);
  });
  return std::move(draft).finish();
}

bool have_one_scale(std::span<const ChunkView> chunks) {
  return std::ranges::all_of(chunks, [&first = chunks.front().header](const ChunkView& chunk) {
    return !first.has_texts() && chunk.header.meaning == first.meaning && chunk.header.exponent == first.exponent;
  });
}

/// One odd value, such as -0.0, gives a whole chunk another scale, but few of the pieces that are taken from it need
/// that. If few chunks are odd, this encodes them again, into the result, so that the others need not be decoded.
Block rescale_few(std::span<ChunkView> chunks) {
  const auto scale_of = [](const ChunkView& chunk) { return std::pair(chunk.header.meaning, chunk.header.exponent); };
  const auto is_odd = [&, usual = scale_of(chunks[chunks.size() / 2])](const ChunkView& chunk) {
    return scale_of(chunk) != usual;
  };
  Block rescaled;
  if (chunks.front().header.has_texts() || std::ranges::count_if(chunks, is_odd) > std::ssize(chunks) / 8)
    return rescaled;
  for (ChunkView& chunk : chunks) {
    if (is_odd(chunk)) chunk = ChunkView(rescaled.emplace_back(encode(decode_all({&chunk, 1}))));
  }
  return rescaled;
}

bool have_same_codes(std::span<const ChunkView> chunks) {
  const auto coding_of = [](const ChunkHeader& header) {
    return std::tuple(header.width, header.base, header.has_nulls, header.null_code, header.code_limit);
  };
  return std::ranges::all_of(chunks, [&, first = coding_of(chunks.front().header)](const ChunkView& chunk) {
    return chunk.header.is_dense() && coding_of(chunk.header) == first;
  });
}

/// The header of dense chunks of one scale, if their codes need only be moved to a common base.
std::optional<ChunkHeader> common_header(std::span<const ChunkView> chunks) {
  if (have_same_codes(chunks)) {
    ChunkHeader same = chunks.front().header;
    same.rows = static_cast<std::uint32_t>(rows_in(chunks));
    return same;
  }
  ChunkHeader common{.meaning = chunks.front().header.meaning, .exponent = chunks.front().header.exponent};
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  for (const ChunkView& chunk : chunks) {
    const ChunkHeader& header = chunk.header;
    if (!header.is_dense()) return std::nullopt;
    const std::uint64_t largest = chunk.code_bound();
    least = std::min(least, static_cast<std::int64_t>(header.base));
    greatest = std::max(greatest, static_cast<std::int64_t>(header.base + largest));
    common.rows += header.rows;
    common.width = std::max(common.width, header.width);
    common.has_nulls |= header.has_nulls;
  }
  common.base = static_cast<std::uint64_t>(least);
  const std::uint64_t range = static_cast<std::uint64_t>(greatest) - common.base;
  if (common.has_nulls && range == UINT64_MAX) return std::nullopt;
  common.code_limit = code_limit_for(range);
  common.null_code = common.has_nulls ? range + 1 : 0;
  common.width = std::max(common.width, width_for(std::max(range, common.null_code)));
  return common;
}

Buffer rebase_codes(std::span<const ChunkView> chunks, const ChunkHeader& common) {
  ChunkDraft draft(common);
  char* out = draft.codes();
  for (const ChunkView& chunk : chunks) {
    const ChunkHeader& header = chunk.header;
    const std::uint64_t shift = header.base - common.base;
    recode(chunk.codes, header.rows,
           {.old_width = header.width,
            .new_width = common.width,
            .shift = shift,
            .replaced = header.has_nulls ? header.null_code : 0,
            .replacement = header.has_nulls ? common.null_code : shift},
           out, later_than(chunks, chunk).codes);
    out += std::size_t{header.rows} * common.width / 8;
  }
  return std::move(draft).finish();
}

Buffer join_codes(std::span<const ChunkView> chunks) {
  if (const std::optional<ChunkHeader> common = common_header(chunks)) return rebase_codes(chunks, *common);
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
  if (have_small_dictionaries(chunks)) return join_dictionaries(chunks);
  std::vector<ChunkView> evened(chunks.begin(), chunks.end());
  const Block rescaled = rescale_few(evened);
  return have_one_scale(evened) ? join_codes(evened) : encode(decode_all(chunks));
}

Buffer join_column(std::span<const Block> blocks, std::size_t column) {
  return blocks.size() == 1 ? blocks.front()[column] : join_chunks(views_of(blocks, column));
}

}  // namespace cleave::core
