#include "io/formats/avro/container.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/text.h"

namespace cleave::core::avro {
namespace {

constexpr const char* schema_key = "avro.schema";
constexpr const char* codec_key = "avro.codec";

}  // namespace

Header Header::read(Cursor& cursor) {
  if (cursor.take(magic.size()) != magic) throw Damage{"it does not start as an Avro container file does"};
  Header header;
  while (std::uint64_t count = read_item_count(cursor)) {
    for (; count > 0; --count) {
      const std::string key(cursor.bytes());
      header.metadata[key] = cursor.bytes();
    }
  }
  header.sync = cursor.take(sync_size);
  const auto schema = header.metadata.extract(schema_key);
  if (!schema) throw Damage{"its header has no schema"};
  header.schema = schema.mapped();
  const auto codec = header.metadata.extract(codec_key);
  header.codec = codec ? codec.mapped() : "null";
  return header;
}

Header Header::of(std::string_view bytes) {
  const Buffer padded = Buffer::copy_of(bytes);
  Cursor cursor(padded.view());
  return read(cursor);
}

std::string Header::with_own_marker() const {
  Array<char> out(magic);
  std::map<std::string, std::string> entries = metadata;
  entries[schema_key] = schema;
  entries[codec_key] = codec;
  append_number(std::ssize(entries), out);
  for (const auto& [key, value] : entries) {
    append_bytes(key, out);
    append_bytes(value, out);
  }
  append_number(0, out);
  const auto marker = wide_hash_bytes(view_of(out));
  std::memcpy(out.extend(sync_size), marker.data(), sync_size);
  return std::string(view_of(out));
}

std::uint64_t Header::hash() const { return hash_bytes(with_own_marker() + sync); }

BlockHead BlockHead::read(Cursor& cursor) {
  const std::int64_t rows = cursor.number();
  const std::int64_t bytes = cursor.number();
  if (cursor.at > cursor.end) throw Damage{"the file ends inside it", true};
  if (rows < 0 || bytes < 0) throw Damage{cat("it claims ", rows, " records in ", bytes, " bytes")};
  return {static_cast<std::uint64_t>(rows), static_cast<std::uint64_t>(bytes)};
}

std::uint64_t read_item_count(Cursor& cursor) {
  const std::int64_t count = cursor.small_number();
  if (count < 0) cursor.skip_number();
  cursor.check();
  return count < 0 ? -static_cast<std::uint64_t>(count) : count;
}

}  // namespace cleave::core::avro
