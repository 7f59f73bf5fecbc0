
#include "frame/values.h"
#include "io/text/quick_cells.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/number_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A lane holds the characters of one cell.
using CellTag = hn::CappedTag<std::uint64_t, 8>;
using Cells = hn::Vec<CellTag>;

HWY_INLINE Cells each(std::uint64_t value) { return hn::Set(CellTag(), value); }
HWY_INLINE Cells where_equal(Cells a, Cells b) { return hn::VecFromMask(CellTag(), hn::Eq(a, b)); }

/// These three do what their namesakes in quick_cells.h do.
HWY_INLINE Cells keep_first(Cells letters, Cells count) {
  const Cells unused_bits = hn::And(hn::Sub(each(64), hn::ShiftLeft<3>(count)), each(63));
  return hn::Shl(hn::Xor(letters, each(quick::each_byte * '0')), unused_bits);
}

HWY_INLINE Cells non_digits(Cells values) {
  return hn::And(hn::Or(hn::Add(values, each(quick::each_byte * 0x76)), values), each(quick::each_byte * 0x80));
}

HWY_INLINE Cells number_of(Cells digits) {
#if HWY_TARGET == HWY_SCALAR
  return each(quick::number_of(hn::GetLane(digits)));
#else
  const hn::Repartition<std::uint16_t, CellTag> pairs;
  const hn::Repartition<std::uint32_t, CellTag> quads;
  const auto by_twos = hn::ShiftRight<8>(hn::Mul(hn::BitCast(pairs, digits), hn::Set(pairs, 10 << 8 | 1)));
  const auto by_fours = hn::ShiftRight<16>(hn::Mul(hn::BitCast(quads, by_twos), hn::Set(quads, 100 << 16 | 1)));
  return hn::Add(hn::MulEven(by_fours, hn::Set(quads, 10000)), hn::ShiftRight<32>(hn::BitCast(CellTag(), by_fours)));
#endif
}

/// Marks the lanes that have any bit of `faults`, and returns their count.
HWY_INLINE std::size_t decline(Cells faults, std::uint8_t* declined) {
  const hn::Rebind<std::uint8_t, CellTag> bytes;
  const auto is_sound = hn::Eq(faults, each(0));
  hn::StoreU(hn::TruncateTo(bytes, hn::IfThenZeroElse(is_sound, each(1))), bytes, declined);
  return hn::Lanes(CellTag()) - hn::CountTrue(CellTag(), is_sound);
}

std::size_t parse_short_integers(const ShortCells& cells, std::int64_t* HWY_RESTRICT values,
                                 std::uint8_t* HWY_RESTRICT declined, std::uint64_t& signs) {
  const CellTag tag;
  auto* out = reinterpret_cast<std::uint64_t*>(values);
  Cells negative = each(0);
  std::size_t left = 0;
  for (std::size_t i = 0; i < cells.count; i += hn::Lanes(tag)) {
    const Cells letters = hn::LoadU(tag, &cells.letters[i]);
    const Cells shapes = hn::LoadU(tag, &cells.shapes[i]);
    const Cells minus = hn::And(shapes, each(1));
    const Cells count = hn::ShiftRight<1>(shapes);
    const Cells more_digits = hn::Sub(count, each(1));
    const Cells digits = keep_first(letters, count);
    const Cells leading_zero = hn::And(where_equal(hn::And(letters, each(0xFF)), each('0')), more_digits);
    const Cells faults = hn::Or(hn::Or(hn::ShiftRight<3>(more_digits), non_digits(digits)), leading_zero);
    hn::StoreU(digits, tag, out + i);
    negative = hn::Or(negative, hn::And(minus, where_equal(faults, each(0))));
    left += decline(faults, declined + i);
  }
  // In one loop, each vector's long chain of steps would leave the processor waiting.
  for (std::size_t i = 0; i < cells.count; i += hn::Lanes(tag)) {
    const Cells minus = hn::And(hn::LoadU(tag, &cells.shapes[i]), each(1));
    hn::StoreU(hn::Add(hn::Xor(number_of(hn::LoadU(tag, out + i)), hn::Sub(each(0), minus)), minus), tag, out + i);
  }
  signs |= hn::AllTrue(tag, hn::Eq(negative, each(0))) ? 0 : 1;
  return left;
}

/// For numbers below 2^52.
HWY_INLINE auto as_doubles(Cells numbers) {
  const hn::Rebind<double, CellTag> tag;
  return hn::Sub(hn::BitCast(tag, hn::Or(numbers, each(std::bit_cast<std::uint64_t>(0x1p52)))), hn::Set(tag, 0x1p52));
}

std::size_t parse_short_floats(const ShortCells& cells, char mark, double* HWY_RESTRICT values,
                               std::uint8_t* HWY_RESTRICT declined) {
  const CellTag tag;
  auto* out = reinterpret_cast<std::uint64_t*>(values);
  decltype(cells.letters) scales;
  const std::uint64_t letter = static_cast<std::uint8_t>(mark);
  std::size_t left = 0;
  for (std::size_t i = 0; i < cells.count; i += hn::Lanes(tag)) {
    const Cells letters = hn::LoadU(tag, &cells.letters[i]);
    const Cells shapes = hn::LoadU(tag, &cells.shapes[i]);
    const Cells count = hn::ShiftRight<1>(shapes);
    const Cells more_letters = hn::Sub(count, each(1));
    const Cells digits = keep_first(letters, count);
    // A 1 in the place of the mark, which read as digits is the power of ten to divide by.
    const Cells point = hn::ShiftRight<7>(non_digits(digits));
    const Cells has_no_point = where_equal(point, each(0));
    const Cells at_point = hn::Sub(hn::ShiftLeft<8>(point), point);
    const Cells before = hn::AndNot(has_no_point, hn::Sub(point, each(1)));

    const Cells first = hn::And(letters, each(0xFF));
    const Cells mark_is_second = where_equal(hn::And(letters, each(0xFF00)), each(letter << 8));
    const Cells leading_zero = hn::AndNot(mark_is_second, hn::And(where_equal(first, each('0')), more_letters));
    const Cells bad_start = hn::Or(where_equal(first, each(letter)), leading_zero);
    const Cells other_mark = hn::And(hn::Xor(digits, each(quick::each_byte * (letter ^ '0'))), at_point);
    const Cells bad_point = hn::Or(hn::Or(hn::And(point, before), other_mark), hn::ShiftRight<56>(point));
    left += decline(hn::Or(hn::Or(hn::ShiftRight<3>(more_letters), bad_start), bad_point), declined + i);

    const Cells closed_up =
        hn::Or(hn::ShiftLeft<8>(hn::And(digits, before)), hn::AndNot(hn::Or(before, at_point), digits));
    hn::StoreU(closed_up, tag, out + i);
    hn::StoreU(hn::Or(point, hn::ShiftLeft<56>(hn::And(has_no_point, each(1)))), tag, &scales[i]);
  }
  for (std::size_t i = 0; i < cells.count; i += hn::Lanes(tag)) {
    const auto magnitude =
        hn::Div(as_doubles(number_of(hn::LoadU(tag, out + i))), as_doubles(number_of(hn::LoadU(tag, &scales[i]))));
    hn::StoreU(hn::Or(hn::BitCast(tag, magnitude), hn::ShiftLeft<63>(hn::LoadU(tag, &cells.shapes[i]))), tag, out + i);
  }
  return left;
}

/// A plain loop without branches, which the compiler turns into vector code.
std::size_t parse_whole_seconds(std::span<const std::string_view> cells, bool zoned,
                                std::int64_t* HWY_RESTRICT microseconds, std::uint8_t* HWY_RESTRICT declined) {
  // "2024-03-", "01 12:30" and ":00Z".
  std::array<std::uint64_t, most_short_numbers> fronts;
  std::array<std::uint64_t, most_short_numbers> middles;
  std::array<std::uint32_t, most_short_numbers> backs;
  const std::size_t count = cells.size();
  const std::size_t length = zoned ? 20 : 19;
  const char* const blank = empty_text().data();
  for (std::size_t i = 0; i < count; ++i) {
    const char* text = cells[i].size() == length ? cells[i].data() : blank;
    fronts[i] = load_unaligned<std::uint64_t>(text);
    middles[i] = load_unaligned<std::uint64_t>(text + 8);
    backs[i] = load_unaligned<std::uint32_t>(text + 16);
  }

  const auto word = [](const char* letters) HWY_ATTR { return load_unaligned<std::uint32_t>(letters); };
  const auto strays = [](std::uint32_t digits, std::uint32_t marks)
                          HWY_ATTR { return (((digits + 0x76767676) | digits) & 0x80808080) | (digits & marks); };
  const auto pair_at = [](std::uint32_t digits, int place)
                           HWY_ATTR { return (digits * 10 + (digits >> 8)) >> 8 * place & 0xFF; };
  const std::uint32_t back_mask = zoned ? UINT32_MAX : 0xFFFFFF;
  // Counted from a March, a year ends with its leap day. Between 1900 and 2100, every fourth has one.
  constexpr std::int64_t first_march = *days_of(1900, 3, 1) * seconds_per_day * 1'000'000;
  std::array<std::uint32_t, most_short_numbers> faults;
  for (std::size_t i = 0; i < count; ++i) {
    constexpr std::uint32_t letter_t = ('T' ^ ' ') << 16;
    const std::uint32_t years = static_cast<std::uint32_t>(fronts[i]) ^ word("0000");
    const std::uint32_t months = static_cast<std::uint32_t>(fronts[i] >> 32) ^ word("-00-");
    const std::uint32_t spelled_days = static_cast<std::uint32_t>(middles[i]) ^ word("00 0");
    const std::uint32_t days = spelled_days ^ ((spelled_days & 0xFF0000) == letter_t ? letter_t : 0);
    const std::uint32_t minutes = static_cast<std::uint32_t>(middles[i] >> 32) ^ word("0:00");
    const std::uint32_t seconds = (backs[i] ^ word(":00Z")) & back_mask;

    const std::uint32_t year = pair_at(years, 0) * 100 + pair_at(years, 2) - 1900;
    const std::uint32_t month = pair_at(months, 1);
    const std::uint32_t day = pair_at(days, 0) - 1;
    const std::uint32_t hour = (days >> 24) * 10 + (minutes & 0xFF);
    const std::uint32_t minute = pair_at(minutes, 2);
    const std::uint32_t second = pair_at(seconds, 1);
    const std::uint32_t february = year % 4 == 0 ? 29 : 28;
    const std::uint32_t month_length = month == 2 ? february : 30 + (month + month / 8) % 2;
    const auto above = [](std::uint32_t number, std::uint32_t most) HWY_ATTR { return std::max(number, most) - most; };
    faults[i] = strays(years, 0) | strays(months, 0xFF0000FF) | strays(days, 0xFF0000) | strays(minutes, 0xFF00) |
                strays(seconds, 0xFF0000FF) | above(year - 1, 198) | above(month - 1, 11) |
                above(day, month_length - 1) | above(hour, 23) | above(std::max(minute, second), 59);

    const std::uint32_t is_early = month < 3 ? 1 : 0;
    const std::uint32_t all_days = (year - is_early) * 1461 / 4 + ((month + 12 * is_early - 3) * 979 + 15) / 32 + day;
    const std::uint32_t all_minutes = (all_days * 24 + hour) * 60 + minute;
    microseconds[i] = first_march + static_cast<std::int64_t>(std::uint64_t{all_minutes} * 60'000'000 +
                                                              std::uint64_t{second} * 1'000'000);
  }
  std::uint32_t left = 0;
  for (std::size_t i = 0; i < count; ++i) left += declined[i] = faults[i] != 0 ? 1 : 0;
  return left;
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(parse_short_integers);
HWY_EXPORT(parse_short_floats);
HWY_EXPORT(parse_whole_seconds);

ShortCells::ShortCells(std::span<const std::string_view> cells) : ShortCells(cells.size()) {
  const char* const blank = empty_text().data();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < cells.size(); ++i)
    set(i, cells[i].data() == nullptr ? blank : cells[i].data(), cells[i].size());
}

std::size_t parse_whole_seconds(std::span<const std::string_view> cells, bool zoned, std::int64_t* microseconds,
                                std::uint8_t* declined) {
  return HWY_DYNAMIC_DISPATCH(parse_whole_seconds)(cells, zoned, microseconds, declined);
}

std::size_t parse_short_integers(const ShortCells& cells, std::int64_t* values, std::uint8_t* declined,
                                 std::uint64_t& signs) {
  return HWY_DYNAMIC_DISPATCH(parse_short_integers)(cells, values, declined, signs);
}

std::size_t parse_short_floats(const ShortCells& cells, char mark, double* values, std::uint8_t* declined) {
  return HWY_DYNAMIC_DISPATCH(parse_short_floats)(cells, mark, values, declined);
}

}  // namespace cleave::core
#endif
