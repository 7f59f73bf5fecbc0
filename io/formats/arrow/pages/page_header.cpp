#include "io/formats/arrow/pages/page_header.h"

#include "io/formats/arrow/pages/thrift.h"

namespace cleave::core {
namespace {

/// The numbers of fields are those of parquet.thrift. Once the bytes have proved wrong, it reads only zeros.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view bytes) : left_(bytes), size_(bytes.size()) {}

  std::optional<PageHeader> parse() && {
    read_record(0, 0);
    header_.size = static_cast<std::uint32_t>(size_ - left_.size());
    return is_sound_ ? std::optional(header_) : std::nullopt;
  }

 private:
  static constexpr int deepest = 8;
  static constexpr std::int64_t unknown = -1;

  void give_up() {
    is_sound_ = false;
    left_ = {};
  }

  std::uint8_t take_byte() {
    const std::uint8_t first = left_.empty() ? 0 : left_.front();
    skip(1);
    return first;
  }

  void skip(std::uint64_t count) { count > left_.size() ? give_up() : left_.remove_prefix(count); }

  std::uint64_t take_varint() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint8_t next = take_byte();
      number |= std::uint64_t{next & 0x7FU} << shift;
      if (next < 0x80) return number;
    }
    give_up();
    return 0;
  }

  std::int32_t take_integer() {
    const std::uint64_t doubled = take_varint();
    return static_cast<std::int32_t>(doubled >> 1 ^ -(doubled & 1));
  }

  /// `parent` is the field of the header that the record is, or 0 for the header itself.
  void read_record(std::int64_t parent, int depth) {
    std::int64_t field = 0;
    for (std::uint8_t head = take_byte(); head != 0; head = take_byte()) {
      field = head >> 4 != 0 ? field + (head >> 4) : take_integer();
      const auto wire = static_cast<thrift::Wire>(head & 15);
      if (wire == thrift::i32) {
        note(parent, field, take_integer());
      } else if (wire == thrift::yes || wire == thrift::no) {
        if (parent == 8 && field == 7) header_.is_compressed = wire == thrift::yes;
      } else {
        read_value(wire, depth == 0 ? field : unknown, depth + 1);
      }
    }
  }

  void read_value(thrift::Wire wire, std::int64_t field, int depth) {
    if (depth > deepest) return give_up();
    switch (wire) {
      case thrift::yes:
      case thrift::no:
      case thrift::byte: return skip(1);
      case thrift::i16:
      case thrift::i32:
      case thrift::i64: return static_cast<void>(take_varint());
      case thrift::real: return skip(8);
      case thrift::binary: return skip(take_varint());
      case thrift::record: return read_record(field > 0 ? field : unknown, depth);
      case thrift::list:
      case thrift::set: {
        const std::uint8_t head = take_byte();
        for (std::uint64_t count = head >> 4 == 15 ? take_varint() : head >> 4; count > 0 && is_sound_; --count)
          read_value(static_cast<thrift::Wire>(head & 15), unknown, depth + 1);
        return;
      }
      default: return give_up();
    }
  }

  void note(std::int64_t parent, std::int64_t field, std::int32_t value) {
    const auto is = [&](int record, int number) { return parent == record && field == number; };
    const auto code = static_cast<std::uint8_t>(std::clamp(value, 0, 255));
    if (is(0, 4)) return static_cast<void>(header_.checksum = value);
    if (value < 0 && parent != unknown) return give_up();
    if (is(0, 1)) header_.type = static_cast<PageType>(code);
    if (is(0, 2)) header_.plain_bytes = value;
    if (is(0, 3)) header_.stored_bytes = value;
    if (is(5, 1) || is(7, 1) || is(8, 1)) header_.entries = value;
    if (is(5, 2) || is(7, 2) || is(8, 4)) header_.encoding = static_cast<PageEncoding>(code);
    if (is(5, 3)) header_.definition_encoding = static_cast<PageEncoding>(code);
    if (is(5, 4)) header_.repetition_encoding = static_cast<PageEncoding>(code);
    if (is(8, 5)) header_.definition_bytes = value;
    if (is(8, 6)) header_.repetition_bytes = value;
  }

  std::string_view left_;
  std::size_t size_;
  PageHeader header_;
  bool is_sound_ = true;
};

}  // namespace

std::optional<PageHeader> PageHeader::parse(std::string_view bytes) { return HeaderParser(bytes).parse(); }

}  // namespace cleave::core
