#include "io/formats/arrow/parquet_encodings.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/random.h"
#include "frame/kernels.h"
#include "io/formats/arrow/thrift.h"

namespace cleave::core {
namespace {

template <class To, class From>
void append_as(std::span<const From> values, Array<char>& out) {
  char* __restrict at = out.extend(values.size() * sizeof(To));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<To>(values[i]);
    std::memcpy(at + i * sizeof value, &value, sizeof value);
  }
}

void append_texts(std::span<const std::string_view> texts, Array<char>& out) {
  for (const std::string_view text : texts) {
    const auto length = static_cast<std::uint32_t>(text.size());
    char* at = out.extend(sizeof length + length);
    std::memcpy(at, &length, sizeof length);
    copy_padded(at + sizeof length, text.data(), length);
  }
}

/// In groups of eight, the last of them filled up with zeros.
template <class Word, class Number>
void append_packed(std::span<const Number> numbers, int bits, Array<char>& out) {
  char* at = out.extend((numbers.size() + 7) / 8 * bits);
  const auto pack = [&](const Number* group, std::size_t count) {
    Word word = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) word |= static_cast<Word>(group[i]) << (i * bits);
    std::memcpy(std::exchange(at, at + bits), &word, sizeof word);
  };
  const std::size_t whole = numbers.size() / 8 * 8;
  for (std::size_t first = 0; first < whole; first += 8) pack(&numbers[first], 8);
  if (whole < numbers.size()) pack(&numbers[whole], numbers.size() - whole);
}

void append_varint(std::uint64_t number, Array<char>& out) {
  std::string bytes;
  thrift::append_varint(number, bytes);
  out.append(bytes);
}

/// The format asks for -0.0 below and 0.0 above, whichever zero there is, and leaves NaN out.
std::optional<Values> float_bounds(std::span<const double> values) {
  double least = std::numeric_limits<double>::infinity();
  double greatest = -least;
  for (const double value : values) {
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
  }
  if (least > greatest) return std::nullopt;
  Values bounds{Storage::floats};
  bounds.floats.append(std::array{least == 0 ? -0.0 : least, greatest == 0 ? 0.0 : greatest});
  return bounds;
}

Values integer_bounds(std::span<const std::int64_t> values, bool is_unsigned) {
  const IntegerSurvey found = survey(values.data(), nullptr, values.size());
  Values bounds;
  if (is_unsigned && found.least < 0) {
    const auto [least, greatest] = std::ranges::minmax(values, std::less<std::uint64_t>());
    bounds.integers.append(std::array{least, greatest});
  } else {
    bounds.integers.append(std::array{found.least, found.greatest});
  }
  return bounds;
}

}  // namespace

void append_plain(Physical type, const Values& values, std::size_t begin, std::size_t end, Array<char>& out) {
  const auto some = [&](const auto& all) { return std::span(all.data() + begin, end - begin); };
  switch (type) {
    case Physical::boolean: return append_packed<std::uint64_t>(some(values.integers), 1, out);
    case Physical::int32: return append_as<std::int32_t>(some(values.integers), out);
    case Physical::int64: return append_as<std::int64_t>(some(values.integers), out);
    case Physical::float32: return append_as<float>(some(values.floats), out);
    case Physical::float64: return append_as<double>(some(values.floats), out);
    case Physical::bytes: return append_texts(some(values.texts), out);
  }
}

void append_hybrid(std::span<const std::uint32_t> numbers, int bits, Array<char>& out) {
  // Some readers unpack a whole run at once, and expect it to be no longer than their own writer makes it.
  constexpr std::size_t longest_packed = 504;
  while (!numbers.empty()) {
    std::size_t count =
        std::ranges::find_if(numbers, [&](std::uint32_t number) { return number != numbers[0]; }) - numbers.begin();
    if (count >= 64 || count == numbers.size()) {
      append_varint(count << 1, out);
      std::memcpy(out.extend((bits + 7) / 8), numbers.data(), sizeof numbers[0]);
    } else {
      count = std::min(longest_packed, numbers.size());
      append_varint((count + 7) / 8 << 1 | 1, out);
      bits <= 8 ? append_packed<std::uint64_t>(numbers.first(count), bits, out)
                : append_packed<Wide>(numbers.first(count), bits, out);
    }
    numbers = numbers.subspan(count);
  }
}

std::optional<std::pair<std::string, std::string>> bounds_of(Physical type, bool is_unsigned, const Values& values) {
  if (values.size() == 0) return std::nullopt;
  if (type == Physical::bytes) {
    constexpr std::size_t longest = 4096;
    const auto [least, greatest] = std::ranges::minmax(values.texts);
    if (least.size() > longest || greatest.size() > longest) return std::nullopt;
    return std::pair(std::string(least), std::string(greatest));
  }
  const auto bounds =
      values.storage == Storage::floats ? float_bounds(values.floats) : integer_bounds(values.integers, is_unsigned);
  if (!bounds) return std::nullopt;
  const auto spelled = [&](std::size_t index) {
    Array<char> bytes;
    append_plain(type, *bounds, index, index + 1, bytes);
    return std::string(view_of(bytes));
  };
  return std::pair(spelled(0), spelled(1));
}

}  // namespace cleave::core
