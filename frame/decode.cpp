#include <limits>

#include "base/text.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/kernels.h"

namespace cleave::core {
namespace {

Storage storage_of(const ChunkHeader& header) {
  if (header.has_texts()) return Storage::bytes;
  return header.meaning == Meaning::offset ? Storage::integers : Storage::floats;
}

template <class T>
void blank_nulls(T* values, const std::uint8_t* nulls, std::size_t count, T blank) {
  if (nulls == nullptr) return;
  for (std::size_t row = 0; row < count; ++row) values[row] = nulls[row] != 0 ? blank : values[row];
}

void decode_texts(const ChunkView& chunk, const char* codes, int width, std::size_t count, std::string_view* texts) {
  const ChunkHeader& header = chunk.header;
  Array<std::int64_t> ids(count);
  unpack_codes(codes, width, count, header.base, ids.data());
  const std::string_view blank = empty_text();
  // The code of a null may point past the dictionary.
  std::ranges::transform(ids, texts, [&](std::int64_t id) { return id < header.texts ? chunk.text(id) : blank; });
}

/// Appends the values that `count` codes mean.
void decode_codes(const ChunkView& chunk, const char* codes, int width, std::size_t count, Values& out) {
  const ChunkHeader& header = chunk.header;
  CLEAVE_ASSERT(out.size() == 0 || out.storage == storage_of(header));
  out.storage = storage_of(header);
  const std::size_t first = out.size();
  out.resize(first + count);
  std::uint8_t* nulls = nullptr;
  if (header.has_nulls) {
    out.nulls.resize(first + count, 0);
    nulls = out.nulls.data() + first;
    find_nulls(codes, width, count, header.null_code, nulls);
  }
  const std::uint64_t scale = powers_of_ten[header.exponent];
  switch (header.meaning) {
    case Meaning::offset: {
      std::int64_t* integers = out.integers.data() + first;
      unpack_codes(codes, width, count, header.base, integers);
      for (std::size_t row = 0; row < count && scale > 1; ++row) {
        integers[row] = static_cast<std::int64_t>(integers[row] * scale);
      }
      return blank_nulls<std::int64_t>(integers, nulls, count, 0);
    }
    case Meaning::decimal:
      unpack_decimals(codes, width, count, header.base, static_cast<double>(scale), out.floats.data() + first);
      return blank_nulls(out.floats.data() + first, nulls, count, std::numeric_limits<double>::quiet_NaN());
    case Meaning::float_bits: {
      Array<std::int64_t> bits(count);
      unpack_codes(codes, width, count, header.base, bits.data());
      std::memcpy(out.floats.data() + first, bits.data(), count * sizeof(double));
      return blank_nulls(out.floats.data() + first, nulls, count, std::numeric_limits<double>::quiet_NaN());
    }
    case Meaning::dictionary:
      decode_texts(chunk, codes, width, count, out.texts.data() + first);
      return blank_nulls(out.texts.data() + first, nulls, count, empty_text());
    case Meaning::plain:
      for (std::size_t row = 0; row < count; ++row) out.texts[first + row] = chunk.text(row);
  }
}

Array<std::uint32_t> widen(const char* codes, int width, std::size_t count) {
  Array<std::uint32_t> out(count);
  if (width == 64) {
    std::copy_n(reinterpret_cast<const std::uint64_t*>(codes), count, out.data());
  } else if (width == 32) {
    std::copy_n(reinterpret_cast<const std::uint32_t*>(codes), count, out.data());
  } else {
    widen_ids(codes, width, out);
  }
  return out;
}

}  // namespace

DenseCodes::DenseCodes(const ChunkView& chunk) : data_(chunk.codes), width_(chunk.header.width) {
  const ChunkHeader& header = chunk.header;
  if (header.is_dense()) return;
  spread_.resize(header.stored_codes());
  unpack_codes(chunk.codes, header.width, spread_.size(), 0, spread_.data());
  if (header.sparse) {
    const Array<std::int64_t> exceptions =
        std::exchange(spread_, {header.rows, static_cast<std::int64_t>(header.common)});
    for (std::size_t i = 0; i < exceptions.size(); ++i) spread_[chunk.exceptions[i]] = exceptions[i];
  }
  data_ = reinterpret_cast<const char*>(spread_.data());
  width_ = 64;
}

void decode_onto(const Buffer& chunk, Values& out) { decode_onto(ChunkView(chunk), out); }

void decode_onto(const ChunkView& view, Values& out) {
  if (view.header.meaning == Meaning::plain && !view.header.has_nulls) {
    return decode_codes(view, nullptr, 0, view.header.rows, out);
  }
  const DenseCodes codes(view);
  decode_codes(view, codes.data(), codes.width(), view.header.rows, out);
}

Values decode(const Buffer& chunk) {
  Values values;
  decode_onto(chunk, values);
  return values;
}

Array<std::uint32_t> decode_ids(const Buffer& chunk) {
  const ChunkView view(chunk);
  CLEAVE_ASSERT(view.header.meaning == Meaning::offset && view.header.exponent == 0);
  const DenseCodes codes(view);
  Array<std::uint32_t> ids = widen(codes.data(), codes.width(), view.header.rows);
  if (const auto base = static_cast<std::uint32_t>(view.header.base); base != 0) {
    for (std::uint32_t& id : ids) id += base;
  }
  return ids;
}

Buffer ids_of(const Buffer& chunk) {
  const ChunkHeader header = ChunkView(chunk).header;
  const bool is_plain = header.is_dense() && header.width == 32 && header.base == 0;
  return is_plain ? chunk.slice(header.codes_at(), header.rows * sizeof(std::uint32_t)) : Buffer(decode_ids(chunk));
}

Array<std::uint32_t> Factors::chosen() const {
  Array<bool> seen(values.size(), false);
  Array<std::uint32_t> found;
  for (const std::uint32_t choice : choices) {
    if (seen[choice]) [[likely]]
      continue;
    seen[choice] = true;
    found.push_back(choice);
    if (found.size() == seen.size()) break;
  }
  return found;
}

Factors factor(const Buffer& chunk) { return factor(ChunkView(chunk)); }

Factors factor(const ChunkView& view) {
  const ChunkHeader& header = view.header;
  const bool few = header.meaning == Meaning::dictionary || (header.meaning != Meaning::plain && header.width <= 8);
  if (!few || header.rows == 0) {
    Factors all;
    decode_onto(view, all.values);
    return all;
  }
  const DenseCodes codes(view);
  Factors factors{{}, widen(codes.data(), codes.width(), header.rows)};
  const std::uint64_t largest = largest_code(codes.data(), codes.width(), header.rows, 0);
  const Array<std::uint32_t> candidates = first_numbers(largest + std::size_t{1});
  decode_codes(view, reinterpret_cast<const char*>(candidates.data()), 32, candidates.size(), factors.values);
  return factors;
}

std::uint64_t ChunkView::largest_code() const {
  const DenseCodes dense(*this);
  return core::largest_code(dense.data(), dense.width(), header.rows, header.has_nulls ? header.null_code : 0);
}

IntegerBounds integer_bounds(const Buffer& chunk) {
  const ChunkView view(chunk);
  const ChunkHeader& header = view.header;
  CLEAVE_ASSERT(header.meaning == Meaning::offset);
  if (header.is_dense()) {
    const std::uint64_t scale = powers_of_ten[header.exponent];
    return {static_cast<std::int64_t>(header.base * scale),
            static_cast<std::int64_t>((header.base + view.code_bound()) * scale)};
  }
  const Values values = decode(chunk);
  const IntegerSurvey found =
      survey(values.integers.data(), values.nulls.empty() ? nullptr : values.nulls.data(), values.size());
  return {found.least, found.greatest};
}

std::size_t rows_of(const Buffer& chunk) { return load_unaligned<ChunkHeader>(chunk.data()).rows; }

std::string encoding_of(const Buffer& chunk) {
  const auto header = load_unaligned<ChunkHeader>(chunk.data());
  if (header.meaning == Meaning::plain) return "plain";
  if (header.sparse) return header.exceptions == 0 ? "constant" : "sparse";
  if (header.meaning == Meaning::float_bits) return "double";
  if (header.meaning == Meaning::offset) return header.width == 1 ? "bits" : cat("packed ", header.width);
  return cat(header.meaning == Meaning::decimal ? "scaled " : "dictionary ", header.width);
}

}  // namespace cleave::core
