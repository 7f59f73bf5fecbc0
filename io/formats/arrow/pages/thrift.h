#pragma once

// Thrift's compact protocol, as far as Parquet's headers and footer use it.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace cleave::core::thrift {

/// A bool is its own type.
enum Wire : std::uint8_t { stop, yes, no, byte, i16, i32, i64, real, binary, list, set, map, record };

inline void append_varint(std::uint64_t number, std::string& out) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

/// Signed numbers are stored doubled, with the sign in the lowest bit.
inline std::string integer(std::int64_t number) {
  std::string out;
  append_varint(static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63), out);
  return out;
}

inline std::string bytes(std::string_view text) {
  std::string out;
  append_varint(text.size(), out);
  return out += text;
}

inline std::string list_of(Wire type, std::uint64_t count, std::string_view items) {
  std::string out(1, static_cast<char>((count < 15 ? count : 15) << 4 | type));
  if (count >= 15) append_varint(count, out);
  return out += items;
}

/// A struct. Its fields' numbers ascend, by at most 15.
class Record {
 public:
  Record& add(int field, Wire type, std::string_view value = {}) {
    out_ += static_cast<char>((field - std::exchange(last_, field)) << 4 | type);
    out_ += value;
    return *this;
  }
  Record& add_number(int field, Wire type, std::uint64_t number) {
    return add(field, type, integer(static_cast<std::int64_t>(number)));
  }
  std::string finish() const { return out_ + static_cast<char>(stop); }

 private:
  std::string out_;
  int last_ = 0;
};

}  // namespace cleave::core::thrift
