#pragma once

#include "io/formats/arrow/pages/thrift.h"

namespace cleave::core::thrift {

/// Reads bytes that may be damaged. Once they have proved wrong, it reads only zeros, which end every record.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : left_(bytes) {}

  bool is_sound() const { return is_sound_; }
  std::string_view left() const { return left_; }
  void give_up() {
    is_sound_ = false;
    left_ = {};
  }

  std::int64_t take_integer();
  /// The count and the type of the items.
  std::pair<std::uint64_t, Wire> take_list_head();
  /// Returns the value's bytes.
  std::string_view skip(Wire type);

  /// Calls `take` with the number and the type of each field of a record. It returns false to have the value skipped.
  template <class Take>
  void read_record(Take take) {
    std::int64_t field = 0;
    for (std::uint8_t head = take_byte(); head != stop; head = take_byte()) {
      field = head >> 4 != 0 ? field + (head >> 4) : static_cast<std::int16_t>(take_integer());
      const auto type = static_cast<Wire>(head & 15);
      if (!take(field, type) && type != yes && type != no) skip(type);
    }
  }

  /// Calls `take` for each item of a list. Like Thrift's own code, it ignores the type that the list states for them.
  template <class Take>
  void read_list(Take take) {
    for (std::uint64_t count = take_list_head().first; count > 0 && is_sound_; --count) take();
  }

 private:
  std::uint8_t take_byte();
  std::uint64_t take_varint();
  void skip_bytes(std::uint64_t count) { count > left_.size() ? give_up() : left_.remove_prefix(count); }
  void skip_nested(Wire type);

  std::string_view left_;
  int depth_ = 0;
  bool is_sound_ = true;
};

}  // namespace cleave::core::thrift
