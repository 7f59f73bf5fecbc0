#include <bit>

#include "base/hash.h"
#include "base/key_table.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/kernels.h"

namespace cleave::core {
namespace {

/// Numbers on their way to becoming codes.
struct Numbers {
  Numbers(std::span<const std::int64_t> all, const Array<std::uint8_t>& marks)
      : values(all), nulls(marks.empty() ? nullptr : marks.data()), found(survey(all.data(), nulls, all.size())) {
    if (found.nulls == 0) nulls = nullptr;
    if (found.nulls == all.size()) found.least = found.greatest = 0;
  }

  bool is_null(std::size_t row) const { return nulls != nullptr && nulls[row] != 0; }
  std::uint64_t range() const {
    return static_cast<std::uint64_t>(found.greatest) - static_cast<std::uint64_t>(found.least);
  }

  std::span<const std::int64_t> values;
  const std::uint8_t* nulls;
  IntegerSurvey found;
};

/// A code that no value has. Values that span all 64 bits still leave one free among the first few.
std::uint64_t free_code(const Numbers& numbers) {
  if (numbers.range() != UINT64_MAX) return numbers.range() + 1;
  Array<bool> used(numbers.values.size() + 1, false);
  for (const std::int64_t value : numbers.values) {
    const std::uint64_t code = static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(numbers.found.least);
    if (code < used.size()) used[code] = true;
  }
  return std::ranges::find(used, false) - used.begin();
}

/// Completes `header` with the smallest packing of the numbers.
ChunkHeader choose_packing(ChunkHeader header, const Numbers& numbers) {
  const IntegerSurvey& found = numbers.found;
  const std::size_t rows = numbers.values.size();
  header.rows = static_cast<std::uint32_t>(rows);
  header.base = static_cast<std::uint64_t>(found.least);
  header.code_limit = code_limit_for(numbers.range());
  header.has_nulls = found.nulls > 0;
  header.null_code = header.has_nulls ? free_code(numbers) : 0;
  header.width = width_for(std::max(numbers.range(), header.null_code));

  const std::size_t alike = numbers.range() == 0 ? rows - found.nulls : found.zeros;
  ChunkHeader sparse = header;
  sparse.sparse = true;
  sparse.exceptions = static_cast<std::uint32_t>(rows - std::max(alike, found.nulls));
  const std::uint64_t alike_code = numbers.range() == 0 ? 0 : -header.base;
  sparse.common = found.nulls > alike ? header.null_code : alike_code;
  return sparse.size() <= header.size() ? sparse : header;
}

void write_codes(ChunkDraft& draft, const ChunkHeader& header, const Numbers& numbers) {
  CLEAVE_ASSERT(numbers.values.size() == header.rows);
  if (!header.sparse) {
    pack_codes(numbers.values.data(), numbers.nulls, header.rows, header.base, header.null_code, header.width,
               draft.codes());
    return;
  }
  if (header.exceptions == 0) return;
  Array<std::int64_t> codes(header.exceptions);
  std::uint32_t* rows = draft.exceptions();
  for (std::uint32_t row = 0, count = 0; count < header.exceptions; ++row) {
    const std::uint64_t code = numbers.is_null(row) ? header.null_code : numbers.values[row] - header.base;
    rows[count] = row;
    codes[count] = static_cast<std::int64_t>(code);
    count += code != header.common ? 1 : 0;
  }
  pack_codes(codes.data(), nullptr, codes.size(), 0, 0, header.width, draft.codes());
}

Buffer encode_numbers(const ChunkHeader& header, const Numbers& numbers) {
  ChunkDraft draft(header);
  write_codes(draft, header, numbers);
  return std::move(draft).finish();
}

/// Times in whole seconds or milliseconds are multiples of their unit, and need fewer bits as such.
template <int Exponent>
std::optional<Buffer> encode_multiples(const Values& values, const Numbers& numbers) {
  constexpr auto unit = static_cast<std::int64_t>(powers_of_ten[Exponent]);
  if (numbers.found.least % unit != 0 || numbers.found.greatest % unit != 0) return std::nullopt;
  if (width_for(numbers.range() / unit + 1) >= width_for(numbers.range())) return std::nullopt;
  Array<std::int64_t> quotients(values.size());
  for (std::size_t row = 0; row < quotients.size(); ++row) {
    quotients[row] = values.integers[row] / unit;
    if (quotients[row] * unit != values.integers[row]) return std::nullopt;
  }
  const Numbers scaled(quotients, values.nulls);
  return encode_numbers(choose_packing({.exponent = Exponent}, scaled), scaled);
}

Buffer encode_integers(const Values& values) {
  const Numbers numbers(values.integers, values.nulls);
  if (auto chunk = encode_multiples<9>(values, numbers)) return *chunk;
  if (auto chunk = encode_multiples<6>(values, numbers)) return *chunk;
  if (auto chunk = encode_multiples<3>(values, numbers)) return *chunk;
  return encode_numbers(choose_packing({}, numbers), numbers);
}

/// The fewest decimal places that hold every value, which are left in `scaled`.
std::optional<std::uint8_t> find_decimal_places(const Values& values, Array<std::int64_t>& scaled) {
  constexpr std::size_t stride = 256;
  constexpr std::uint8_t most_places = 15;
  std::uint8_t places = 0;
  for (std::size_t first = 0; first < scaled.size();) {
    // Too few places mostly show in the first values.
    const std::size_t count = std::min(first == 0 ? 8 : stride, scaled.size() - first);
    if (scale_decimals(&values.floats[first], values.nulls.empty() ? nullptr : &values.nulls[first], count,
                       static_cast<double>(powers_of_ten[places]), &scaled[first])) {
      first += count;
    } else if (++places <= most_places) {
      first = 0;
    } else {
      return std::nullopt;
    }
  }
  return places;
}

Buffer encode_floats(const Values& values) {
  Array<std::int64_t> integers(values.size());
  ChunkHeader header{.meaning = Meaning::decimal};
  if (const auto places = find_decimal_places(values, integers)) {
    header.exponent = *places;
  } else {
    header.meaning = Meaning::float_bits;
    std::memcpy(integers.data(), values.floats.data(), integers.size() * sizeof(double));
  }
  const Numbers numbers(integers, values.nulls);
  return encode_numbers(choose_packing(header, numbers), numbers);
}

/// Gives up as soon as the texts look too varied to be worth a dictionary.
bool build_dictionary(const Values& values, KeyTable& table, Array<std::int64_t>& codes) {
  constexpr std::size_t stride = 2048;
  std::array<std::uint32_t, stride> ids;
  for (std::size_t first = 0; first < codes.size(); first += stride) {
    const std::size_t count = std::min(stride, codes.size() - first);
    table.intern({&values.texts[first], count}, ids.data());
    std::copy_n(ids.begin(), count, &codes[first]);
    if (table.size() > codes.size() * 3 / 4 || table.size() * 100 > (first + count) * 99) return false;
  }
  return true;
}

/// Long texts are costly to compare whole, and a few bytes of each mostly show that they all differ.
bool are_long_and_distinct(std::span<const std::string_view> texts, std::uint64_t bytes) {
  if (bytes < 256 * texts.size()) return false;
  Array<std::uint64_t> marks(texts.size());
  std::ranges::transform(texts, marks.begin(), [](std::string_view text) {
    return hash_bytes(text.substr(text.size() / 2, 32)) + text.size();
  });
  std::ranges::sort(marks);
  return std::ranges::unique(marks).size() < texts.size() / 4;
}

ChunkHeader plain_header_for(std::span<const std::string_view> texts) {
  std::uint64_t text_bytes = 0;
  for (const std::string_view text : texts) text_bytes += text.size();
  return plain_header(texts.size(), text_bytes);
}

ChunkDraft draft_plain(std::span<const std::string_view> texts, const ChunkHeader& header) {
  ChunkDraft draft(header);
  char* end = draft.text_bytes();
  const bool are_short = header.text_bytes <= 10 * texts.size();
  for (const std::string_view text : texts) {
    are_short ? copy_padded<16>(end, text.data(), text.size()) : copy_padded(end, text.data(), text.size());
    end += text.size();
  }
  std::uint32_t* offsets = draft.offsets();
  offsets[0] = 0;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    offsets[row + 1] = offsets[row] + static_cast<std::uint32_t>(texts[row].size());
  }
  CLEAVE_ASSERT(offsets[texts.size()] == header.text_bytes);
  return draft;
}

ChunkHeader dictionary_header(const KeyTable& table, const Numbers& codes) {
  return choose_packing({.meaning = Meaning::dictionary,
                         .texts = static_cast<std::uint32_t>(table.size()),
                         .text_bytes = static_cast<std::uint32_t>(table.bytes().size())},
                        codes);
}

Buffer write_dictionary(const ChunkHeader& header, const KeyTable& table, const Numbers& codes) {
  ChunkDraft draft = draft_dictionary(header, table);
  write_codes(draft, header, codes);
  return std::move(draft).finish();
}

Buffer encode_texts(const Values& values, bool tries_dictionary) {
  const ChunkHeader plain = plain_header_for(values.texts);
  KeyTable table;
  Array<std::int64_t> codes(values.size());
  if (tries_dictionary && !are_long_and_distinct(values.texts, plain.text_bytes) &&
      build_dictionary(values, table, codes)) {
    const Numbers numbers(codes, values.nulls);
    const ChunkHeader header = dictionary_header(table, numbers);
    if (header.size() <= plain.size()) return write_dictionary(header, table, numbers);
  }
  std::ranges::fill(codes, 0);
  const Numbers flags(codes, values.nulls);
  const ChunkHeader header =
      choose_packing({.meaning = Meaning::plain, .texts = plain.texts, .text_bytes = plain.text_bytes}, flags);
  ChunkDraft draft = draft_plain(values.texts, header);
  write_codes(draft, header, flags);
  return std::move(draft).finish();
}

}  // namespace

ChunkHeader plain_header(std::size_t rows, std::uint64_t text_bytes) {
  if (text_bytes > INT32_MAX) fail("one chunk holds more than 2 GiB of text; lower ", option("chunk-size"));
  const auto count = static_cast<std::uint32_t>(rows);
  return {.rows = count,
          .meaning = Meaning::plain,
          .sparse = true,
          .texts = count,
          .text_bytes = static_cast<std::uint32_t>(text_bytes)};
}

ChunkHeader dense_dictionary_header(std::size_t rows, std::size_t texts, std::uint64_t text_bytes, bool has_nulls) {
  return {.rows = static_cast<std::uint32_t>(rows),
          .meaning = Meaning::dictionary,
          .width = width_for(texts | 2),
          .has_nulls = has_nulls,
          .texts = static_cast<std::uint32_t>(texts),
          .text_bytes = plain_header(texts, text_bytes).text_bytes,
          .null_code = texts};
}

ChunkDraft draft_dictionary(const ChunkHeader& header, const KeyTable& texts) {
  ChunkDraft draft(header);
  std::ranges::copy(texts.bytes(), draft.text_bytes());
  std::ranges::copy(texts.offsets(), draft.offsets());
  return draft;
}

Buffer encode(const Values& values) {
  CLEAVE_ASSERT(values.nulls.empty() || values.nulls.size() >= values.size());
  if (values.storage == Storage::integers) return encode_integers(values);
  return values.storage == Storage::floats ? encode_floats(values) : encode_texts(values, true);
}

Buffer encode_for_one_pass(const Values& values) {
  constexpr std::size_t sample_size = 256;
  if (values.storage != Storage::bytes || values.size() < 4 * sample_size) return encode(values);
  KeyTable sample;
  sample.reserve(sample_size);
  std::array<std::uint32_t, sample_size> ids;
  sample.intern(std::span(values.texts).first(sample_size), ids.data());
  return encode_texts(values, sample.size() <= sample_size * 3 / 4);
}

Buffer encode_dictionary(const KeyTable& texts, const Values& codes) {
  CLEAVE_ASSERT(codes.storage == Storage::integers);
  const Numbers numbers(codes.integers, codes.nulls);
  return write_dictionary(dictionary_header(texts, numbers), texts, numbers);
}

Buffer encode_like(const ChunkHeader& like, const Values& sums) {
  CLEAVE_ASSERT(!like.has_texts() && sums.storage == Storage::integers);
  const Numbers numbers(sums.integers, sums.nulls);
  return encode_numbers(choose_packing({.meaning = like.meaning, .exponent = like.exponent}, numbers), numbers);
}

Buffer encode(const Factors& factors) {
  const Values& values = factors.values;
  CLEAVE_ASSERT(values.storage == Storage::bytes);
  const auto texts = std::span(values.texts).first(values.size() - (values.is_null(values.size() - 1) ? 1 : 0));
  if (std::ranges::count(values.nulls, 1) + texts.size() > values.size()) return encode(values.gather(factors.choices));
  const ChunkHeader header =
      dense_dictionary_header(factors.choices.size(), texts.size(), plain_header_for(texts).text_bytes,
                              std::ranges::count(factors.choices, texts.size()) > 0);
  ChunkDraft draft = draft_plain(texts, header);
  narrow_ids(factors.choices, header.width, draft.codes());
  return std::move(draft).finish();
}

Buffer encode_ids(std::span<const std::uint32_t> ids, std::uint32_t largest) {
  const ChunkHeader header{.rows = static_cast<std::uint32_t>(ids.size()), .width = width_for(largest | 2)};
  ChunkDraft draft(header);
  narrow_ids(ids, header.width, draft.codes());
  return std::move(draft).finish();
}

Buffer encode_plainly(std::span<const std::string_view> texts) {
  return draft_plain(texts, plain_header_for(texts)).finish();
}

}  // namespace cleave::core
