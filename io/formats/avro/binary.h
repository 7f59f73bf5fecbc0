#pragma once

// Avro's binary encoding of numbers and lengths.

#include <bit>
#include <string>

#include "base/array.h"

namespace cleave::core::avro {

/// Thrown for bad bytes by code that does not know their file. The problem reads as a clause: "a union has no branch
/// 7".
struct Damage {
  std::string problem;
  /// More bytes might have made a whole value.
  bool is_cut_short = false;
};

[[noreturn]] void fail_cut_short();
[[noreturn]] void fail_surplus(std::uint64_t rows);
[[noreturn]] void fail_number();
[[noreturn]] void fail_length(std::int64_t length);

inline constexpr std::size_t longest_number = 10;

/// Reads padded bytes. A value of bounded size is read without a check, and may leave `at` past `end`: the caller must
/// call check() before it has used up the padding, and before it trusts the value.
struct Cursor {
  explicit Cursor(std::string_view bytes) : at(bytes.data()), end(at + bytes.size()) {}

  void check() const {
    if (at > end) fail_cut_short();
  }

  void skip_number() {
    const std::uint64_t stops = ~load_unaligned<std::uint64_t>(at) & high_bits;
    at += stops != 0 ? std::countr_zero(stops) / 8 + 1 : long_number_size();
  }

  /// A zigzag varint. Those of up to 8 bytes need no branch on their size.
  std::int64_t number() {
    const auto word = load_unaligned<std::uint64_t>(at);
    const std::uint64_t stops = ~word & high_bits;
    std::uint64_t bits = word & (stops ^ (stops - 1)) & ~high_bits;
    bits = (bits & 0x007F007F007F007F) | (bits & 0x7F007F007F007F00) >> 1;
    bits = (bits & 0x00003FFF00003FFF) | (bits & 0x3FFF00003FFF0000) >> 2;
    bits = (bits & 0x000000000FFFFFFF) | (bits & 0x0FFFFFFF00000000) >> 4;
    if (stops != 0) [[likely]] {
      at += std::countr_zero(stops) / 8 + 1;
    } else {
      const int size = long_number_size();
      bits |= std::uint64_t{at[8] & 0x7FU} << 56 | std::uint64_t{size == 10 && at[9] != 0} << 63;
      at += size;
    }
    return static_cast<std::int64_t>(bits >> 1 ^ -(bits & 1));
  }

  /// For lengths and indices, which mostly take one byte.
  std::int64_t small_number() { return (*at & 0x81) == 0 ? *at++ >> 1 : number(); }

  std::string_view take(std::uint64_t size) {
    if (at > end || size > static_cast<std::uint64_t>(end - at)) fail_cut_short();
    return {std::exchange(at, at + size), size};
  }

  /// Bytes after their length.
  std::string_view bytes() {
    const std::int64_t length = small_number();
    if (length < 0) at > end ? fail_cut_short() : fail_length(length);
    return take(length);
  }

  const char* at;
  const char* end;

 private:
  static constexpr std::uint64_t high_bits = 0x8080808080808080;

  int long_number_size() const {
    if ((at[8] & 0x80) == 0) return 9;
    if ((at[9] & 0xFE) != 0) at + longest_number > end ? fail_cut_short() : fail_number();
    return 10;
  }
};

inline void append_number(std::int64_t number, Array<char>& out) {
  std::uint64_t bits = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
  char* at = out.extend(longest_number);
  for (; bits >= 0x80; bits >>= 7) *at++ = static_cast<char>(bits | 0x80);
  *at++ = static_cast<char>(bits);
  out.resize(at - out.data());
}

inline void append_bytes(std::string_view bytes, Array<char>& out) {
  append_number(std::ssize(bytes), out);
  out.append(bytes);
}

}  // namespace cleave::core::avro
