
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

/// Each cell's first 8 characters after its sign, and twice their count plus 1 for a minus.
struct CellWords {
  HWY_INLINE explicit CellWords(std::span<const std::string_view> cells) {
    const char* const blank = empty_text().data();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const char* text = cells[i].data() == nullptr ? blank : cells[i].data();
      const std::uint64_t minus = *text == '-' ? 1 : 0;
      letters[i] = load_unaligned<std::uint64_t>(text + minus);
      shapes[i] = 2 * cells[i].size() - minus;
    }
    // The last vector is filled up with zeros, which are never declined.
    std::fill_n(&letters[cells.size()], 8, '0');
    std::fill_n(&shapes[cells.size()], 8, 2);
  }

  std::array<std::uint64_t, most_short_numbers + 8> letters;
  std::array<std::uint64_t, most_short_numbers + 8> shapes;
};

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

std::size_t parse_short_integers(std::span<const std::string_view> cells, std::int64_t* HWY_RESTRICT values,
                                 std::uint8_t* HWY_RESTRICT declined, std::uint64_t& signs) {
  const CellTag tag;
  const CellWords words(cells);
  Cells negative = each(0);
  std::size_t left = 0;
  for (std::size_t i = 0; i < cells.size(); i += hn::Lanes(tag)) {
    const Cells letters = hn::LoadU(tag, &words.letters[i]);
    const Cells shapes = hn::LoadU(tag, &words.shapes[i]);
    const Cells minus = hn::And(shapes, each(1));
    const Cells count = hn::ShiftRight<1>(shapes);
    const Cells more_digits = hn::Sub(count, each(1));
    const Cells digits = keep_first(letters, count);
    const Cells leading_zero = hn::And(where_equal(hn::And(letters, each(0xFF)), each('0')), more_digits);
    const Cells faults = hn::Or(hn::Or(hn::ShiftRight<3>(more_digits), non_digits(digits)), leading_zero);
    const Cells value = hn::Add(hn::Xor(number_of(digits), hn::Sub(each(0), minus)), minus);
    hn::StoreU(value, tag, reinterpret_cast<std::uint64_t*>(values + i));
    negative = hn::Or(negative, hn::And(minus, where_equal(faults, each(0))));
    left += decline(faults, declined + i);
  }
  signs |= hn::AllTrue(tag, hn::Eq(negative, each(0))) ? 0 : 1;
  return left;
}

/// For numbers below 2^52.
HWY_INLINE auto as_doubles(Cells numbers) {
  const hn::Rebind<double, CellTag> tag;
  return hn::Sub(hn::BitCast(tag, hn::Or(numbers, each(std::bit_cast<std::uint64_t>(0x1p52)))), hn::Set(tag, 0x1p52));
}

std::size_t parse_short_floats(std::span<const std::string_view> cells, char mark, double* HWY_RESTRICT values,
                               std::uint8_t* HWY_RESTRICT declined) {
  const CellTag tag;
  const CellWords words(cells);
  const std::uint64_t letter = static_cast<std::uint8_t>(mark);
  std::size_t left = 0;
  for (std::size_t i = 0; i < cells.size(); i += hn::Lanes(tag)) {
    const Cells letters = hn::LoadU(tag, &words.letters[i]);
    const Cells shapes = hn::LoadU(tag, &words.shapes[i]);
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
    const auto magnitude =
        hn::Div(as_doubles(number_of(closed_up)), as_doubles(hn::Sub(number_of(point), has_no_point)));
    hn::StoreU(hn::Or(hn::BitCast(tag, magnitude), hn::ShiftLeft<63>(shapes)), tag,
               reinterpret_cast<std::uint64_t*>(values + i));
  }
  return left;
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(parse_short_integers);
HWY_EXPORT(parse_short_floats);

std::size_t parse_short_integers(std::span<const std::string_view> cells, std::int64_t* values, std::uint8_t* declined,
                                 std::uint64_t& signs) {
  return HWY_DYNAMIC_DISPATCH(parse_short_integers)(cells, values, declined, signs);
}

std::size_t parse_short_floats(std::span<const std::string_view> cells, char mark, double* values,
                               std::uint8_t* declined) {
  return HWY_DYNAMIC_DISPATCH(parse_short_floats)(cells, mark, values, declined);
}

}  // namespace cleave::core
#endif
