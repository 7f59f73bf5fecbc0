#include "io/formats/arrow/pages/page_header.h"

#include "io/formats/arrow/pages/thrift_reader.h"

namespace cleave::core {
namespace {

/// The numbers of fields are those of parquet.thrift. `parent` is the field of the header that the record is, or 0 for
/// the header itself.
void read_header_fields(thrift::Reader& reader, std::int64_t parent, PageHeader& header) {
  reader.read_record([&](std::int64_t field, thrift::Wire type) {
    const auto is = [&](int record, int number) { return parent == record && field == number; };
    if (type == thrift::record && (is(0, 5) || is(0, 7) || is(0, 8))) {
      read_header_fields(reader, field, header);
      return true;
    }
    if (is(8, 7) && (type == thrift::yes || type == thrift::no)) header.is_compressed = type == thrift::yes;
    if (type != thrift::i32) return false;
    const auto value = static_cast<std::int32_t>(reader.take_integer());
    const auto code = static_cast<std::uint8_t>(std::clamp(value, 0, 255));
    if (is(0, 4)) header.checksum = value;
    if (value < 0 && !is(0, 4)) reader.give_up();
    if (is(0, 1)) header.type = static_cast<PageType>(code);
    if (is(0, 2)) header.plain_bytes = value;
    if (is(0, 3)) header.stored_bytes = value;
    if (is(5, 1) || is(7, 1) || is(8, 1)) header.entries = value;
    if (is(5, 2) || is(7, 2) || is(8, 4)) header.encoding = static_cast<PageEncoding>(code);
    if (is(5, 3)) header.definition_encoding = static_cast<PageEncoding>(code);
    if (is(5, 4)) header.repetition_encoding = static_cast<PageEncoding>(code);
    if (is(8, 5)) header.definition_bytes = value;
    if (is(8, 6)) header.repetition_bytes = value;
    return true;
  });
}

}  // namespace

std::optional<PageHeader> PageHeader::parse(std::string_view bytes) {
  thrift::Reader reader(bytes);
  PageHeader header;
  read_header_fields(reader, 0, header);
  header.size = static_cast<std::uint32_t>(bytes.size() - reader.left().size());
  return reader.is_sound() ? std::optional(header) : std::nullopt;
}

}  // namespace cleave::core
