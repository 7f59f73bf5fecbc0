#include "frame/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "base/array.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "frame/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Most of these are plain loops without branches, which the compiler turns into each target's vector code.
HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Adding 1.5 × 2^52 to a double below 2^51 leaves its nearest integer in the low bits.
constexpr double rounder = 0x1.8p52;
constexpr auto rounder_bits = std::bit_cast<std::uint64_t>(rounder);

struct NoNulls {
  std::uint8_t operator[](std::size_t /*row*/) const { return 0; }
};

template <class Nulls>
IntegerSurvey survey_with(const std::int64_t* values, Nulls nulls, std::size_t count) {
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  std::size_t zeros = 0;
  std::size_t null_count = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t null_mask = -static_cast<std::int64_t>(nulls[i]);
    const std::int64_t low = (values[i] & ~null_mask) | (INT64_MAX & null_mask);
    const std::int64_t high = (values[i] & ~null_mask) | (INT64_MIN & null_mask);
    least = low < least ? low : least;
    greatest = high > greatest ? high : greatest;
    zeros += low == 0 ? 1 : 0;
    null_count -= null_mask;
  }
  return {least, greatest, zeros, null_count};
}

/// Before AVX-512, only 32-bit lanes have a minimum and a maximum. So this declines values that need more.
template <class Nulls>
std::optional<IntegerSurvey> survey_narrow(const std::int64_t* values, Nulls nulls, std::uint32_t count) {
  std::int32_t least = INT32_MAX;
  std::int32_t greatest = INT32_MIN;
  std::uint32_t zeros = 0;
  std::uint32_t null_count = 0;
  std::uint64_t too_wide = 0;
  for (std::size_t i = 0; i < count; ++i) {
    too_wide |= static_cast<std::uint64_t>(values[i]) + 0x80000000;
    const auto value = static_cast<std::int32_t>(values[i]);
    const std::int32_t null_mask = -static_cast<std::int32_t>(nulls[i]);
    const std::int32_t low = (value & ~null_mask) | (INT32_MAX & null_mask);
    least = std::min(least, low);
    greatest = std::max(greatest, (value & ~null_mask) | (INT32_MIN & null_mask));
    zeros += low == 0 ? 1 : 0;
    null_count -= null_mask;
  }
  if (too_wide >> 32 != 0 || null_count == count) return std::nullopt;
  return IntegerSurvey{least, greatest, zeros, null_count};
}

IntegerSurvey survey(const std::int64_t* values, const std::uint8_t* nulls, std::size_t count) {
  const auto is_narrow = [](std::int64_t value) { return value == static_cast<std::int32_t>(value); };
  if (count > 0 && count <= UINT32_MAX && is_narrow(values[0]) && is_narrow(values[count - 1])) {
    const auto found = nulls != nullptr ? survey_narrow(values, nulls, count) : survey_narrow(values, NoNulls{}, count);
    if (found) return *found;
  }
  return nulls != nullptr ? survey_with(values, nulls, count) : survey_with(values, NoNulls{}, count);
}

template <class Code>
void pack_as(const std::int64_t* HWY_RESTRICT values, const std::uint8_t* HWY_RESTRICT nulls, std::size_t count,
             std::uint64_t base, std::uint64_t null_code, char* bytes) {
  Code* HWY_RESTRICT codes = reinterpret_cast<Code*>(bytes);
  for (std::size_t i = 0; i < count; ++i) codes[i] = static_cast<Code>(values[i] - base);
  if (nulls == nullptr) return;
  for (std::size_t i = 0; i < count; ++i) {
    const auto null_mask = static_cast<Code>(-static_cast<std::int64_t>(nulls[i]));
    codes[i] = (codes[i] & ~null_mask) | (static_cast<Code>(null_code) & null_mask);
  }
}

void pack_codes(const std::int64_t* values, const std::uint8_t* nulls, std::size_t count, std::uint64_t base,
                std::uint64_t null_code, int width, char* codes) {
  switch (width) {
    case 8: return pack_as<std::uint8_t>(values, nulls, count, base, null_code, codes);
    case 16: return pack_as<std::uint16_t>(values, nulls, count, base, null_code, codes);
    case 32: return pack_as<std::uint32_t>(values, nulls, count, base, null_code, codes);
    case 64: return pack_as<std::uint64_t>(values, nulls, count, base, null_code, codes);
    default:
      for (std::size_t first = 0; first < count; first += 8) {
        unsigned byte = 0;
        for (std::size_t i = first; i < std::min(first + 8, count); ++i) {
          byte |= (nulls != nullptr && nulls[i] != 0 ? null_code : values[i] - base) << (i - first);
        }
        codes[first / 8] = static_cast<char>(byte);
      }
  }
}

template <class Code, class Out, class Convert>
void convert_as(const char* bytes, std::size_t count, Out* HWY_RESTRICT out, Convert convert) {
  const Code* HWY_RESTRICT codes = reinterpret_cast<const Code*>(bytes);
  // The CPU's own prefetching falls behind a loop that writes more than it reads.
  constexpr std::size_t line = 64 / sizeof(Code);
  constexpr std::size_t lookahead = 32 * line;
  std::size_t row = 0;
  for (; row + lookahead < count; row += line) {
    __builtin_prefetch(codes + row + lookahead);
    for (std::size_t i = 0; i < line; ++i) out[row + i] = convert(codes[row + i]);
  }
  for (; row < count; ++row) out[row] = convert(codes[row]);
}

template <class Out, class Convert>
void convert_codes(const char* codes, int width, std::size_t count, Out* out, Convert convert) {
  switch (width) {
    case 8: return convert_as<std::uint8_t>(codes, count, out, convert);
    case 16: return convert_as<std::uint16_t>(codes, count, out, convert);
    case 32: return convert_as<std::uint32_t>(codes, count, out, convert);
    case 64: return convert_as<std::uint64_t>(codes, count, out, convert);
    default:
      for (std::size_t i = 0; i < count; ++i) out[i] = convert(static_cast<std::uint8_t>(codes[i / 8] >> (i % 8) & 1));
  }
}

void unpack_codes(const char* codes, int width, std::size_t count, std::uint64_t base, std::int64_t* values) {
  convert_codes(codes, width, count, values, [base](auto code) { return static_cast<std::int64_t>(base + code); });
}

/// Dividing is slow. A product with the inverse, corrected by its exact remainder, has the same bits (Brisebarre,
/// Muller and Raina, 2004).
HWY_INLINE double quotient(double integer, double scale, [[maybe_unused]] double inverse) {
#if HWY_NATIVE_FMA
  const double near = integer * inverse;
  return __builtin_fma(__builtin_fma(-near, scale, integer), inverse, near);
#else
  return integer / scale;
#endif
}

void unpack_decimals(const char* codes, int width, std::size_t count, std::uint64_t base, double scale,
                     double* values) {
  convert_codes(codes, width, count, values, [=, inverse = 1 / scale](auto code) {
    return quotient(std::bit_cast<double>(base + rounder_bits + code) - rounder, scale, inverse);
  });
}

void find_nulls(const char* codes, int width, std::size_t count, std::uint64_t null_code, std::uint8_t* nulls) {
  convert_codes(codes, width, count, nulls, [null_code](auto code) {
    return static_cast<std::uint8_t>(code == static_cast<decltype(code)>(null_code));
  });
}

template <class Code>
Code largest_as(const char* bytes, std::size_t count, Code ignored) {
  const auto* codes = reinterpret_cast<const Code*>(bytes);
  const hn::ScalableTag<Code> tag;
  auto largest = hn::Zero(tag);
  std::size_t i = 0;
  const auto next = [&]() HWY_ATTR {
    const auto some = hn::LoadU(tag, codes + i);
    return hn::IfThenZeroElse(hn::Eq(some, hn::Set(tag, ignored)), some);
  };
  for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag)) largest = hn::Max(largest, next());
  std::array<Code, hn::MaxLanes(tag)> lanes;
  hn::StoreU(hn::Max(largest, hn::IfThenElseZero(hn::FirstN(tag, count - i), next())), tag, lanes.data());
  Code of_all = 0;
  for (const Code lane : lanes) of_all = std::max(of_all, lane);
  return of_all;
}

std::uint64_t largest_code(const char* codes, int width, std::size_t count, std::uint64_t ignored) {
  switch (width) {
    case 8: return largest_as<std::uint8_t>(codes, count, ignored);
    case 16: return largest_as<std::uint16_t>(codes, count, ignored);
    case 32: return largest_as<std::uint32_t>(codes, count, ignored);
    default: return largest_as<std::uint64_t>(codes, count, ignored);
  }
}

template <class Old, class New = Old>
void recode_as(const char* from, std::size_t count, const Recoding recoding, char* to, const char* upcoming) {
  if constexpr (sizeof(New) < 8) {
    if (recoding.new_width > 8 * static_cast<int>(sizeof(New)))
      return recode_as<Old, hwy::UnsignedFromSize<2 * sizeof(New)>>(from, count, recoding, to, upcoming);
  }
  const Old* HWY_RESTRICT codes = reinterpret_cast<const Old*>(from);
  New* HWY_RESTRICT out = reinterpret_cast<New*>(to);
  const auto shift = static_cast<New>(recoding.shift);
  const auto replaced = static_cast<New>(recoding.replaced);
  const auto replacement = static_cast<New>(recoding.replacement);
  // In a shuffle's fragments, a tail of single codes would take as long as the rest.
  constexpr std::size_t step = padding / sizeof(New);
  for (std::size_t first = 0; first < count; first += step) {
    __builtin_prefetch(upcoming + first * sizeof(Old), 0, 2);
#pragma GCC unroll 1
    for (std::size_t i = 0; i < step; ++i) {
      const New code = codes[first + i];
      out[first + i] = code == replaced ? replacement : static_cast<New>(code + shift);
    }
  }
}

void recode(const char* codes, std::size_t count, const Recoding& recoding, char* out, const char* upcoming) {
  const auto as = recoding.old_width == 8    ? recode_as<std::uint8_t>
                  : recoding.old_width == 16 ? recode_as<std::uint16_t>
                  : recoding.old_width == 32 ? recode_as<std::uint32_t>
                                             : recode_as<std::uint64_t>;
  as(codes, count, recoding, out, upcoming != nullptr ? upcoming : codes);
}

template <class Code>
void widen_as(const char* bytes, std::span<std::uint32_t> ids) {
  const hn::CappedTag<std::uint32_t, padding / 4> tag;
  const hn::Rebind<Code, decltype(tag)> narrow;
  const Code* codes = reinterpret_cast<const Code*>(bytes);
  for (std::size_t i = 0; i < ids.size(); i += hn::Lanes(tag)) {
    __builtin_prefetch(codes + i + 1024);
    hn::StoreU(hn::PromoteTo(tag, hn::LoadU(narrow, codes + i)), tag, &ids[i]);
  }
}

void widen_ids(const char* codes, int width, std::span<std::uint32_t> ids) {
  (width == 8 ? widen_as<std::uint8_t> : widen_as<std::uint16_t>)(codes, ids);
}

void renumber_ids(std::span<const std::uint32_t> table, std::span<std::uint32_t> ids) {
  const hn::CappedTag<std::uint32_t, padding / 4> tag;
  std::size_t i = 0;
  if (table.size() <= hn::Lanes(tag)) {
    const auto numbers = hn::LoadU(tag, table.data());
    for (; i + hn::Lanes(tag) <= ids.size(); i += hn::Lanes(tag))
      hn::StoreU(hn::TableLookupLanes(numbers, hn::IndicesFromVec(tag, hn::LoadU(tag, &ids[i]))), tag, &ids[i]);
  }
#pragma GCC unroll 4
  for (std::uint32_t& id : ids.subspan(i)) id = table[id];
}

template <class Code>
void narrow_as(std::span<const std::uint32_t> ids, char* bytes) {
  Code* HWY_RESTRICT codes = reinterpret_cast<Code*>(bytes);
  for (std::size_t i = 0; i < ids.size(); ++i) codes[i] = static_cast<Code>(ids[i]);
}

void narrow_ids(std::span<const std::uint32_t> ids, int width, char* codes) {
  (width == 8    ? narrow_as<std::uint8_t>
   : width == 16 ? narrow_as<std::uint16_t>
                 : narrow_as<std::uint32_t>)(ids, codes);
}

template <class Nulls>
bool scale_with(const double* HWY_RESTRICT values, Nulls nulls, std::size_t count, double scale,
                std::int64_t* HWY_RESTRICT scaled) {
  const double inverse = 1 / scale;
  std::uint64_t wrong = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double shifted = values[i] * scale + rounder;
    const std::uint64_t integer = std::bit_cast<std::uint64_t>(shifted) - rounder_bits;
    const std::uint64_t changed = std::bit_cast<std::uint64_t>(quotient(shifted - rounder, scale, inverse)) ^
                                  std::bit_cast<std::uint64_t>(values[i]);
    const std::uint64_t too_large = (integer + (std::uint64_t{1} << 50)) >> 51;
    wrong |= (changed | too_large) & (static_cast<std::uint64_t>(nulls[i]) - 1);
    scaled[i] = static_cast<std::int64_t>(integer);
  }
  return wrong == 0;
}

bool scale_decimals(const double* values, const std::uint8_t* nulls, std::size_t count, double scale,
                    std::int64_t* scaled) {
  return nulls != nullptr ? scale_with(values, nulls, count, scale, scaled)
                          : scale_with(values, NoNulls{}, count, scale, scaled);
}

template <class Code>
HWY_INLINE void gather_singly(const Code* HWY_RESTRICT codes, const std::uint32_t* HWY_RESTRICT rows, std::size_t count,
                              Code* HWY_RESTRICT out) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) out[i] = codes[rows[i]];
}

/// In a dense, ascending selection, one vector of row numbers mostly spans less than two vectors of codes. Loading
/// those two and permuting them is faster than a gather instruction. Returns the number of rows that it has gathered.
template <class Code>
std::size_t gather_neighbours(const Code* codes, std::size_t total, const std::uint32_t* rows, std::size_t count,
                              Code* out) {
  const hn::CappedTag<std::int32_t, 16> wide;
  const hn::Rebind<std::uint32_t, decltype(wide)> row_tag;
  const hn::Rebind<Code, decltype(wide)> narrow;
  const auto lanes = static_cast<std::uint32_t>(hn::Lanes(wide));
  if (lanes < 8 || count < 128 || rows[127] - rows[0] > 200) return 0;
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto steps = hn::Sub(hn::LoadU(row_tag, rows + i), hn::Set(row_tag, rows[i]));
    if (rows[i] + 2 * lanes > total || !hn::AllTrue(row_tag, hn::Lt(steps, hn::Set(row_tag, 2 * lanes)))) {
      gather_singly(codes, rows + i, lanes, out + i);
      continue;
    }
    const auto places = hn::IndicesFromVec(wide, hn::And(steps, hn::Set(row_tag, lanes - 1)));
    const auto is_near = hn::RebindMask(wide, hn::Lt(steps, hn::Set(row_tag, lanes)));
    const auto near = hn::LoadU(narrow, codes + rows[i]);
    const auto far = hn::LoadU(narrow, codes + rows[i] + lanes);
    if constexpr (std::is_same_v<Code, std::int32_t>) {
      hn::StoreU(hn::IfThenElse(is_near, hn::TableLookupLanes(near, places), hn::TableLookupLanes(far, places)), wide,
                 out + i);
    } else {
      const auto picked = hn::IfThenElse(is_near, hn::TableLookupLanes(hn::PromoteTo(wide, near), places),
                                         hn::TableLookupLanes(hn::PromoteTo(wide, far), places));
      hn::StoreU(hn::DemoteTo(narrow, picked), narrow, out + i);
    }
  }
  return i;
}

template <class Code>
void gather_as(const char* from, std::size_t total, const std::uint32_t* rows, std::size_t count, char* to,
               UpcomingCodes upcoming) {
  const auto* codes = reinterpret_cast<const Code*>(from);
  auto* out = reinterpret_cast<Code*>(to);
  std::size_t done = 0;
  if constexpr (sizeof(Code) <= 4) done = gather_neighbours(codes, total, rows, count, out);
  // Scattered loads fill the processor's queues, so it would not reach the next line of the output in time.
  constexpr std::size_t step = 16;
  const char* later = upcoming.out != nullptr ? upcoming.out : to + 1024;
  for (; done + step <= count; done += step) {
    for (std::size_t at = 0; at < step * sizeof(Code); at += cache_line)
      __builtin_prefetch(later + done * sizeof(Code) + at, 1);
    __builtin_prefetch(rows + done + 512);
    if (upcoming.codes != nullptr) __builtin_prefetch(upcoming.codes + done * upcoming.width / 8, 0, 2);
    gather_singly(codes, rows + done, step, out + done);
  }
  for (std::size_t at = 0; at < 4 * cache_line; at += cache_line)
    __builtin_prefetch(later + done * sizeof(Code) + at, 1);
  gather_singly(codes, rows + done, count - done, out + done);
}

void gather_codes(const char* codes, int width, std::size_t total, const std::uint32_t* rows, std::size_t count,
                  char* out, UpcomingCodes upcoming) {
  const auto gather = width == 8    ? gather_as<std::uint8_t>
                      : width == 16 ? gather_as<std::uint16_t>
                      : width == 32 ? gather_as<std::int32_t>
                                    : gather_as<std::uint64_t>;
  gather(codes, total, rows, count, out, upcoming);
}

/// Copies `Usual` bytes whatever a text's length, since a branch on that would often be guessed wrong.
template <std::size_t Usual>
char* gather_texts_of(std::string_view bytes, const std::uint32_t* offsets, std::span<const std::uint32_t> rows,
                      char* out) {
  const hn::CappedTag<std::uint8_t, 64> tag;
  const auto* from = reinterpret_cast<const std::uint8_t*>(bytes.data());
  auto* to = reinterpret_cast<std::uint8_t*>(out);
  for (const std::uint32_t row : rows) {
    const std::size_t start = offsets[row];
    const std::size_t size = offsets[row + 1] - start;
    __builtin_prefetch(to + 1024, 1);
    __builtin_prefetch(from + start + 2048);
    const bool spares_next =
        reinterpret_cast<std::uintptr_t>(from + start) - reinterpret_cast<std::uintptr_t>(to) >= Usual;
    if (size <= Usual && start + Usual <= bytes.size() + padding && spares_next) [[likely]] {
      for (std::size_t at = 0; at < Usual; at += hn::Lanes(tag))
        hn::StoreU(hn::LoadU(tag, from + start + at), tag, to + at);
    } else {
      std::memmove(to, from + start, size);
    }
    to += size;
  }
  return reinterpret_cast<char*>(to);
}

char* gather_texts(std::string_view bytes, std::span<const std::uint32_t> offsets, std::span<const std::uint32_t> rows,
                   char* out) {
  const std::size_t mean = bytes.size() / offsets.size();
  const auto gather = mean <= 44    ? gather_texts_of<64>
                      : mean <= 100 ? gather_texts_of<128>
                                    : gather_texts_of<room_after_texts>;
  return gather(bytes, offsets.data(), rows, out);
}

std::size_t mark_equal(const std::uint32_t* numbers, std::size_t count, std::uint32_t wanted, std::uint64_t* marks) {
  const hn::CappedTag<std::uint32_t, 16> tag;
  std::size_t found = 0;
  for (std::size_t first = 0; first < count; first += 64) {
    std::uint64_t word = 0;
    if (first + 64 <= count) {
#pragma GCC unroll 8
      for (std::size_t at = 0; at < 64; at += hn::Lanes(tag)) {
        std::uint64_t some = 0;
        hn::StoreMaskBits(tag, hn::Eq(hn::LoadU(tag, numbers + first + at), hn::Set(tag, wanted)),
                          reinterpret_cast<std::uint8_t*>(&some));
        word |= some << at;
      }
    } else {
      for (std::size_t row = first; row < count; ++row)
        word |= std::uint64_t{numbers[row] == wanted ? 1U : 0U} << row % 64;
    }
    marks[first / 64] |= word;
    found += std::popcount(word);
  }
  return found;
}

/// For each pattern of marks on `Codes` codes of `Size` bytes: the bytes of those that are marked.
template <std::size_t Size, std::size_t Codes>
constexpr auto marked_bytes = [] {
  std::array<std::array<std::uint8_t, Size * Codes>, std::size_t{1} << Codes> table{};
  for (std::size_t marks = 0; marks < table.size(); ++marks) {
    for (std::size_t byte = 0, kept = 0; byte < Size * Codes; ++byte) {
      if ((marks >> byte / Size & 1) != 0) table[marks][kept++] = static_cast<std::uint8_t>(byte);
    }
  }
  return table;
}();

/// Writes the marked ones of 16 codes, and returns their end.
template <class Code>
HWY_INLINE Code* keep_of_sixteen(const Code* codes, std::uint64_t marks, Code* out) {
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t row = 0; row < 16; out += marks >> row++ & 1) *out = codes[row];
  return out;
#else
  constexpr std::size_t size = sizeof(Code);
  const hn::CappedTag<std::uint32_t, 16> words;
  if constexpr (size <= 4 && hn::MaxLanes(words) == 16) {
    const hn::Rebind<Code, decltype(words)> tag;
    const auto mask = hn::LoadMaskBits(words, reinterpret_cast<const std::uint8_t*>(&marks));
    if constexpr (size == 4) {
      hn::StoreU(hn::Compress(hn::LoadU(tag, codes), mask), tag, out);
    } else {
      hn::StoreU(hn::TruncateTo(tag, hn::Compress(hn::PromoteTo(words, hn::LoadU(tag, codes)), mask)), tag, out);
    }
    return out + std::popcount(marks);
  } else {
    // Whole lanes can move across all of a vector, but bytes only within 16.
    constexpr bool moves_lanes = size == 4 && hn::MaxLanes(words) == 8;
    constexpr std::size_t at_once = moves_lanes ? 8 : std::min<std::size_t>(8, 16 / size);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < 16; row += at_once) {
      const std::size_t own = marks >> row & ((1U << at_once) - 1);
      if constexpr (moves_lanes) {
        const auto places = hn::LoadU(hn::Rebind<std::uint8_t, decltype(words)>(), marked_bytes<1, 8>[own].data());
        const auto lanes = hn::IndicesFromVec(words, hn::PromoteTo(words, places));
        hn::StoreU(hn::TableLookupLanes(hn::LoadU(words, codes + row), lanes), words, out);
      } else {
        const hn::FixedTag<std::uint8_t, size * at_once> tag;
        const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(codes + row));
        hn::StoreU(hn::TableLookupBytes(bytes, hn::LoadU(tag, marked_bytes<size, at_once>[own].data())), tag,
                   reinterpret_cast<std::uint8_t*>(out));
      }
      out += std::popcount(own);
    }
    return out;
  }
#endif
}

/// The selections take turns on a few cache lines, so that reading and writing memory never pause.
template <class Code>
void keep_marked_as(const char* from, std::size_t count, std::span<MarkedCodes> selections) {
  constexpr std::size_t turn = 256;
  const auto* codes = reinterpret_cast<const Code*>(from);
  const std::size_t whole = count / 16 * 16;
  for (std::size_t first = 0; first < whole; first += turn) {
    const std::size_t end = std::min(first + turn, whole);
    for (MarkedCodes& selection : selections) {
      const auto* marks = reinterpret_cast<const char*>(selection.marks);
      auto* out = reinterpret_cast<Code*>(selection.out);
#pragma GCC unroll 2
      for (std::size_t row = first; row < end; row += 16) {
        __builtin_prefetch(reinterpret_cast<const char*>(codes + row) + 2048);
        __builtin_prefetch(reinterpret_cast<char*>(out) + 1024, 1);
        out = keep_of_sixteen(codes + row, load_unaligned<std::uint16_t>(marks + row / 8), out);
      }
      selection.out = reinterpret_cast<char*>(out);
    }
  }
  for (MarkedCodes& selection : selections) {
    for (std::size_t row = whole; row < count; ++row) {
      std::memcpy(selection.out, codes + row, sizeof(Code));
      selection.out += sizeof(Code) * (selection.marks[row / 64] >> row % 64 & 1);
    }
  }
}

void keep_marked_codes(const char* codes, int width, std::size_t count, std::span<MarkedCodes> selections) {
  const auto keep = width == 8    ? keep_marked_as<std::uint8_t>
                    : width == 16 ? keep_marked_as<std::uint16_t>
                    : width == 32 ? keep_marked_as<std::uint32_t>
                                  : keep_marked_as<std::uint64_t>;
  keep(codes, count, selections);
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(survey);
HWY_EXPORT(pack_codes);
HWY_EXPORT(unpack_codes);
HWY_EXPORT(unpack_decimals);
HWY_EXPORT(largest_code);
HWY_EXPORT(recode);
HWY_EXPORT(widen_ids);
HWY_EXPORT(renumber_ids);
HWY_EXPORT(narrow_ids);
HWY_EXPORT(find_nulls);
HWY_EXPORT(scale_decimals);
HWY_EXPORT(gather_codes);
HWY_EXPORT(gather_texts);
HWY_EXPORT(mark_equal);
HWY_EXPORT(keep_marked_codes);

std::size_t mark_equal(const std::uint32_t* numbers, std::size_t count, std::uint32_t wanted, std::uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(mark_equal)(numbers, count, wanted, marks);
}

void widen_ids(const char* codes, int width, std::span<std::uint32_t> ids) {
  HWY_DYNAMIC_DISPATCH(widen_ids)(codes, width, ids);
}

void renumber_ids(std::span<const std::uint32_t> table, std::span<std::uint32_t> ids) {
  HWY_DYNAMIC_DISPATCH(renumber_ids)(table, ids);
}

void narrow_ids(std::span<const std::uint32_t> ids, int width, char* codes) {
  HWY_DYNAMIC_DISPATCH(narrow_ids)(ids, width, codes);
}

void keep_marked_codes(const char* codes, int width, std::size_t count, std::span<MarkedCodes> selections) {
  HWY_DYNAMIC_DISPATCH(keep_marked_codes)(codes, width, count, selections);
}

IntegerSurvey survey(const std::int64_t* values, const std::uint8_t* nulls, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(survey)(values, nulls, count);
}

void pack_codes(const std::int64_t* values, const std::uint8_t* nulls, std::size_t count, std::uint64_t base,
                std::uint64_t null_code, int width, char* codes) {
  HWY_DYNAMIC_DISPATCH(pack_codes)(values, nulls, count, base, null_code, width, codes);
}

void unpack_codes(const char* codes, int width, std::size_t count, std::uint64_t base, std::int64_t* values) {
  HWY_DYNAMIC_DISPATCH(unpack_codes)(codes, width, count, base, values);
}

void unpack_decimals(const char* codes, int width, std::size_t count, std::uint64_t base, double scale,
                     double* values) {
  HWY_DYNAMIC_DISPATCH(unpack_decimals)(codes, width, count, base, scale, values);
}

std::uint64_t largest_code(const char* codes, int width, std::size_t count, std::uint64_t ignored) {
  return HWY_DYNAMIC_DISPATCH(largest_code)(codes, width, count, ignored);
}

void recode(const char* codes, std::size_t count, const Recoding& recoding, char* out, const char* upcoming) {
  HWY_DYNAMIC_DISPATCH(recode)(codes, count, recoding, out, upcoming);
}

void find_nulls(const char* codes, int width, std::size_t count, std::uint64_t null_code, std::uint8_t* nulls) {
  HWY_DYNAMIC_DISPATCH(find_nulls)(codes, width, count, null_code, nulls);
}

bool scale_decimals(const double* values, const std::uint8_t* nulls, std::size_t count, double scale,
                    std::int64_t* scaled) {
  return HWY_DYNAMIC_DISPATCH(scale_decimals)(values, nulls, count, scale, scaled);
}

void gather_codes(const char* codes, int width, std::size_t total, const std::uint32_t* rows, std::size_t count,
                  char* out, UpcomingCodes upcoming) {
  HWY_DYNAMIC_DISPATCH(gather_codes)(codes, width, total, rows, count, out, upcoming);
}

char* gather_texts(std::string_view bytes, std::span<const std::uint32_t> offsets, std::span<const std::uint32_t> rows,
                   char* out) {
  return HWY_DYNAMIC_DISPATCH(gather_texts)(bytes, offsets, rows, out);
}

}  // namespace cleave::core
#endif
