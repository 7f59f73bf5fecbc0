
#include "frame/values.h"
#include "io/text/quick_cells.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/number_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Plain loops without branches, which the compiler turns into each target's vector code.
HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

/// Each cell's first 8 characters after its sign, and twice their count plus 1 for a minus.
struct Words {
  HWY_INLINE explicit Words(std::span<const std::string_view> cells) {
    const char* const blank = empty_text().data();
#pragma GCC unroll 2
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const char* text = cells[i].data() == nullptr ? blank : cells[i].data();
      const std::uint64_t minus = *text == '-' ? 1 : 0;
      letters[i] = load_unaligned<std::uint64_t>(text + minus);
      shapes[i] = 2 * cells[i].size() - minus;
    }
  }

  std::array<std::uint64_t, most_short_numbers> letters;
  std::array<std::uint64_t, most_short_numbers> shapes;
};

HWY_INLINE std::uint64_t flag(bool condition) { return condition ? 1 : 0; }

HWY_INLINE std::uint64_t digits_of(std::uint64_t letters, std::uint64_t count) {
  return (letters ^ quick::each_byte * '0') << ((64 - 8 * count) & 63);
}

std::size_t parse_short_integers(std::span<const std::string_view> cells, std::int64_t* HWY_RESTRICT values,
                                 std::uint8_t* HWY_RESTRICT declined, std::uint64_t& signs) {
  const Words words(cells);
  std::uint64_t negative = 0;
  std::size_t left = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::uint64_t minus = words.shapes[i] & 1;
    const std::uint64_t count = words.shapes[i] >> 1;
    const std::uint64_t digits = digits_of(words.letters[i], count);
    const std::uint64_t leading_zero = flag((words.letters[i] & 0xFF) == '0') & flag(count != 1);
    const std::uint64_t wrong = flag(((count - 1) >> 3 | quick::non_digits(digits) | leading_zero) != 0);
    values[i] = static_cast<std::int64_t>((quick::number_of(digits) ^ -minus) + minus);
    declined[i] = static_cast<std::uint8_t>(wrong);
    negative |= minus & ~wrong;
    left += wrong;
  }
  signs |= negative;
  return left;
}

/// For numbers below 2^52.
HWY_INLINE double as_double(std::uint64_t number) {
  return std::bit_cast<double>(number | std::bit_cast<std::uint64_t>(0x1p52)) - 0x1p52;
}

std::size_t parse_short_floats(std::span<const std::string_view> cells, char mark, double* HWY_RESTRICT values,
                               std::uint8_t* HWY_RESTRICT declined) {
  const Words words(cells);
  const std::uint64_t letter = static_cast<std::uint8_t>(mark);
  const std::uint64_t marks = quick::each_byte * (letter ^ '0');
  std::size_t left = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::uint64_t count = words.shapes[i] >> 1;
    const std::uint64_t digits = digits_of(words.letters[i], count);
    // A 1 in the place of the mark, which read as digits is the power of ten to divide by.
    const std::uint64_t point = quick::non_digits(digits) >> 7;
    const std::uint64_t at_point = (point << 8) - point;
    const std::uint64_t before = point - flag(point != 0);
    const std::uint64_t first = words.letters[i] & 0xFF;
    const std::uint64_t bad_start = flag(first == letter) | (flag(first == '0') & flag(count != 1) &
                                                             flag((words.letters[i] >> 8 & 0xFF) != letter));
    const std::uint64_t bad_point = (point & (point - 1)) | ((digits ^ marks) & at_point) | point >> 56;
    const std::uint64_t wrong = flag(((count - 1) >> 3 | bad_start | bad_point) != 0);
    const double magnitude = as_double(quick::number_of((digits & before) << 8 | (digits & ~(before | at_point)))) /
                             as_double(quick::number_of(point) | flag(point == 0));
    values[i] = std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) | words.shapes[i] << 63);
    declined[i] = static_cast<std::uint8_t>(wrong);
    left += wrong;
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
