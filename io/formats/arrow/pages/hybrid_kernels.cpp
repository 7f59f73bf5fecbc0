#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/random.h"
#include "io/formats/arrow/pages/hybrid.h"

namespace cleave::core {
namespace {

/// Eight numbers take `Bits` bytes. With that known, every shift is a constant.
template <class Number, int Bits>
void pack_groups(const Number* numbers, std::size_t groups, char* out) {
  using Word = std::conditional_t<Bits <= 8, std::uint64_t, Wide>;
  for (; groups > 0; --groups, numbers += 8, out += Bits) {
    Word word = 0;
    for (int i = 0; i < 8; ++i) word |= static_cast<Word>(numbers[i]) << (i * Bits);
    std::memcpy(out, &word, sizeof word);
  }
}

template <class Number>
[[gnu::always_inline]] inline void unpack_groups(const char* bytes, std::size_t groups, int bits, Number* out) {
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  for (; groups > 0; --groups, bytes += bits, out += 8) {
    for (int i = 0; i < 8; ++i)
      out[i] = static_cast<Number>(load_unaligned<std::uint64_t>(bytes + i * bits / 8) >> i * bits % 8 & mask);
  }
}

/// For each number of bits from 1.
template <class Number, int... Bits>
constexpr auto packers_of(std::integer_sequence<int, Bits...> /*all*/) {
  return std::array{&pack_groups<Number, Bits + 1>...};
}
template <class Number, int... Bits>
constexpr auto unpackers_of(std::integer_sequence<int, Bits...> /*all*/) {
  return std::array{
      +[](const char* bytes, std::size_t groups, Number* out) { unpack_groups(bytes, groups, Bits + 1, out); }...};
}

/// The last group is filled up with zeros.
template <class Number>
void append_packed(std::span<const Number> numbers, int bits, Array<char>& out) {
  static constexpr auto packers = packers_of<Number>(std::make_integer_sequence<int, sizeof(Number) == 1 ? 8 : 16>());
  const std::size_t whole = numbers.size() / 8;
  packers[bits - 1](numbers.data(), whole, out.extend(whole * bits));
  if (numbers.size() % 8 == 0) return;
  std::array<Number, 8> last{};
  std::ranges::copy(numbers.subspan(8 * whole), last.begin());
  packers[bits - 1](last.data(), 1, out.extend(bits));
}

void append_header(std::uint64_t number, Array<char>& out) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

template <class Number>
bool is_run(const Number* numbers, std::size_t count) {
  Number differences = 0;
  for (std::size_t i = 0; i < count; ++i) differences |= numbers[i] ^ numbers[0];
  return differences == 0;
}

template <class Number>
std::size_t run_length(std::span<const Number> numbers) {
  std::size_t count = 1;
  while (count + 32 <= numbers.size() && numbers[count] == numbers[0] && is_run(&numbers[count], 32)) count += 32;
  while (count < numbers.size() && numbers[count] == numbers[0]) ++count;
  return count;
}

template <class Number>
void append_numbers(std::span<const Number> numbers, int bits, Array<char>& out) {
  constexpr std::size_t shortest_run = 64;
  // Some readers unpack a whole run at once, and expect it to be no longer than their own writer makes it.
  constexpr std::size_t longest_packed = 504;
  while (!numbers.empty()) {
    std::size_t count = run_length(numbers);
    if (count >= shortest_run || count == numbers.size()) {
      append_header(count << 1, out);
      std::memcpy(out.extend((bits + 7) / 8), numbers.data(), sizeof numbers[0]);
    } else {
      // In a long list, only the first entry has another level.
      const bool run_follows = numbers.size() >= 8 + shortest_run && is_run(&numbers[8], shortest_run);
      count = run_follows ? 8 : std::min(longest_packed, numbers.size());
      append_header((count + 7) / 8 << 1 | 1, out);
      append_packed(numbers.first(count), bits, out);
    }
    numbers = numbers.subspan(count);
  }
}

/// UINT64_MAX if the bytes end first.
std::uint64_t take_header(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 56 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  return UINT64_MAX;
}

template <class Number>
bool read_numbers(std::string_view bytes, int bits, std::uint32_t largest, std::span<Number> out) {
  static constexpr auto unpackers =
      unpackers_of<Number>(std::make_integer_sequence<int, sizeof(Number) == 1 ? 4 : 20>());
  if (bits > 8 * static_cast<int>(sizeof(Number))) return false;
  if (bits == 0) std::ranges::fill(std::exchange(out, {}), 0);
  while (!out.empty()) {
    const std::uint64_t header = take_header(bytes);
    if (header == UINT64_MAX) return false;
    const bool is_packed = (header & 1) != 0;
    const std::size_t count = std::min<std::uint64_t>(is_packed ? header / 2 * 8 : header / 2, out.size());
    // Some writers leave out the padding of the last group.
    if (bytes.size() < ((is_packed ? count * bits : bits) + 7) / 8) return false;
    if (is_packed) {
      const std::size_t groups = (count + 7) / 8;
      bits <= std::ssize(unpackers) ? unpackers[bits - 1](bytes.data(), groups, out.data())
                                    : unpack_groups(bytes.data(), groups, bits, out.data());
      bytes.remove_prefix(std::min(groups * bits, bytes.size()));
      std::uint8_t too_large = 0;
      for (const Number number : out.first(count)) too_large |= number > largest ? 1 : 0;
      if (too_large != 0) return false;
    } else {
      std::uint32_t value = 0;
      std::memcpy(&value, bytes.data(), (bits + 7) / 8);
      bytes.remove_prefix((bits + 7) / 8);
      if (value > largest && count > 0) return false;
      std::fill_n(out.data(), count, static_cast<Number>(value));
    }
    out = out.subspan(count);
  }
  return true;
}

}  // namespace

void append_hybrid(std::span<const std::uint32_t> codes, int bits, Array<char>& out) {
  append_numbers(codes, bits, out);
}
void append_hybrid(std::span<const std::uint8_t> levels, int bits, Array<char>& out) {
  append_numbers(levels, bits, out);
}
void append_bits(std::span<const std::uint8_t> bits, Array<char>& out) { append_packed(bits, 1, out); }

std::size_t count_level(std::span<const std::uint8_t> levels, std::uint8_t wanted) {
  std::size_t count = 0;
  // Bytes are summed many at a time.
  for (std::size_t first = 0; first < levels.size(); first += 240) {
    std::uint8_t some = 0;
    for (const std::uint8_t level : levels.subspan(first, std::min<std::size_t>(240, levels.size() - first)))
      some += level == wanted ? 1 : 0;
    count += some;
  }
  return count;
}

bool read_hybrid(std::string_view bytes, int bits, std::uint32_t largest, std::span<std::uint32_t> out) {
  return read_numbers(bytes, bits, largest, out);
}
bool read_hybrid(std::string_view bytes, int bits, std::uint32_t largest, std::span<std::uint8_t> out) {
  return read_numbers(bytes, bits, largest, out);
}

}  // namespace cleave::core
