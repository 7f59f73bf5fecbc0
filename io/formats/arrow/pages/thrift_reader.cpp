#include "io/formats/arrow/pages/thrift_reader.h"

namespace cleave::core::thrift {

std::uint8_t Reader::take_byte() {
  const std::uint8_t first = left_.empty() ? 0 : left_.front();
  skip_bytes(1);
  return first;
}

std::uint64_t Reader::take_varint() {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const std::uint8_t next = take_byte();
    number |= std::uint64_t{next & 0x7FU} << shift;
    if (next < 0x80) return number;
  }
  give_up();
  return 0;
}

std::int64_t Reader::take_integer() {
  const std::uint64_t doubled = take_varint();
  return static_cast<std::int64_t>(doubled >> 1 ^ -(doubled & 1));
}

std::pair<std::uint64_t, Wire> Reader::take_list_head() {
  const std::uint8_t head = take_byte();
  return {head >> 4 == 15 ? take_varint() : head >> 4, static_cast<Wire>(head & 15)};
}

std::string_view Reader::skip(Wire type) {
  constexpr int deepest = 16;
  const std::string_view before = left_;
  if (type == yes || type == no || type == byte) {
    skip_bytes(1);
  } else if (type == i16 || type == i32 || type == i64) {
    take_varint();
  } else if (type == real || type == binary) {
    skip_bytes(type == real ? 8 : take_varint());
  } else {
    ++depth_ > deepest ? give_up() : skip_nested(type);
    --depth_;
  }
  return before.substr(0, before.size() - left_.size());
}

void Reader::skip_nested(Wire type) {
  if (type == record) return read_record([](std::int64_t /*field*/, Wire /*type*/) { return false; });
  if (type == list || type == set) {
    const auto [count, items] = take_list_head();
    for (std::uint64_t i = 0; i < count && is_sound_; ++i) skip(items);
    return;
  }
  if (type != map) return give_up();
  const std::uint64_t count = take_varint();
  const std::uint8_t types = count > 0 ? take_byte() : 0;
  for (std::uint64_t i = 0; i < count && is_sound_; ++i) {
    skip(static_cast<Wire>(types >> 4));
    skip(static_cast<Wire>(types & 15));
  }
}

}  // namespace cleave::core::thrift
