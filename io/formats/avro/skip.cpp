#include "io/formats/avro/skip.h"

#include "base/text.h"
#include "io/formats/avro/container.h"
#include "io/formats/avro/limits.h"

namespace cleave::core::avro {
namespace {

std::size_t read_index(Cursor& cursor, std::size_t count, const char* problem) {
  const std::int64_t index = cursor.small_number();
  cursor.check();
  if (static_cast<std::uint64_t>(index) >= count) throw Damage{cat(problem, index)};
  return index;
}

void skip_items(const AvroType& collection, Cursor& cursor, int depth) {
  const AvroType& item = *collection.children[0];
  while (std::uint64_t count = read_item_count(cursor)) {
    if (collection.kind == Kind::array && item.width) {
      std::uint64_t size = 0;
      cursor.take(__builtin_mul_overflow(count, *item.width, &size) ? UINT64_MAX : size);
      continue;
    }
    for (; count > 0; --count) {
      if (collection.kind == Kind::map) cursor.bytes();
      skip_value(item, cursor, depth);
    }
  }
}

}  // namespace

void skip_value(const AvroType& type, Cursor& cursor, int depth) {
  if (type.width) {
    cursor.take(*type.width);
    return;
  }
  switch (type.kind) {
    case Kind::bytes:
    case Kind::string: cursor.bytes(); break;
    case Kind::enumeration: read_symbol(type, cursor); break;
    case Kind::choice: skip_value(*type.children[read_branch(type, cursor)], cursor, depth); break;
    case Kind::array:
    case Kind::map: skip_items(type, cursor, depth + 1); break;
    case Kind::record:
      for (const AvroType* field : type.children) skip_value(*field, cursor, depth + 1);
      break;
    case Kind::recursion:
      check_depth(depth);
      skip_value(*type.children[0], cursor, depth);
      break;
    default: cursor.skip_number(); cursor.check();
  }
}

std::size_t read_branch(const AvroType& choice, Cursor& cursor) {
  return read_index(cursor, choice.children.size(), "a union has no branch ");
}

std::size_t read_symbol(const AvroType& enumeration, Cursor& cursor) {
  return read_index(cursor, enumeration.symbols.size(), "an enum has no symbol ");
}

void check_depth(int depth) {
  if (depth > deepest_value)
    throw Damage{cat("a value is nested more than ", with_commas(deepest_value), " deep, which is the limit")};
}

}  // namespace cleave::core::avro
