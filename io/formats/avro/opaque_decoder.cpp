#include "io/formats/avro/opaque_decoder.h"

#include "base/text.h"
#include "frame/arrow/opaque_text.h"
#include "io/formats/avro/arrow_types.h"
#include "io/formats/avro/container.h"
#include "io/formats/avro/limits.h"
#include "io/formats/avro/skip.h"
#include "io/text/cell.h"

namespace cleave::core::avro {
namespace {

std::int64_t read_number(Cursor& cursor) {
  const std::int64_t number = cursor.number();
  cursor.check();
  return number;
}

std::string_view read_text(Cursor& cursor) {
  const std::string_view text = cursor.bytes();
  if (!is_utf8(text)) throw Damage{"a string is not UTF-8"};
  return text;
}

}  // namespace

OpaqueDecoder::OpaqueDecoder(std::uint64_t input_bytes) : empty_values_left_(most_empty_values + 64 * input_bytes) {}

template <class Number>
void OpaqueDecoder::append_fixed_number(Number number) {
  char* at = out_.extend(1 + sizeof number);
  *at = 1;
  std::memcpy(at + 1, &number, sizeof number);
}

void OpaqueDecoder::append_fixed(std::string_view bytes) {
  out_.push_back(1);
  out_.append(bytes);
}

void OpaqueDecoder::append_sized(std::string_view bytes) {
  append_fixed_number(static_cast<std::uint32_t>(bytes.size()));
  out_.append(bytes);
}

void OpaqueDecoder::check_size() const {
  if (out_.size() + json_.size() > largest_piece) {
    throw Damage{cat("its nested values take more than ", size_text(largest_piece),
                     " when they are decoded, which is the limit; lower ", option("chunk-size"))};
  }
}

void OpaqueDecoder::count_empty_values(std::uint64_t count) {
  if (count > empty_values_left_)
    throw Damage{
        cat("it claims more than ", with_commas(most_empty_values), " values that take no bytes, which is the limit")};
  empty_values_left_ -= count;
}

void OpaqueDecoder::decode(const AvroType& type, Cursor& cursor) {
  if (type.width == 0) count_empty_values(1);
  if (type.logical == Logical::decimal) return decode_decimal(type, cursor);
  if (type.logical == Logical::duration) return decode_duration(cursor);
  switch (type.kind) {
    case Kind::null: return out_.push_back(0);
    case Kind::boolean: return append_fixed_number(checked_boolean(cursor.take(1)[0]));
    case Kind::int32: return append_fixed_number(checked_int(read_number(cursor)));
    case Kind::int64: return append_fixed_number(read_number(cursor));
    case Kind::float32:
    case Kind::float64:
    case Kind::fixed: return append_fixed(cursor.take(type.least_bytes));
    case Kind::bytes: return append_sized(cursor.bytes());
    case Kind::string: return type.logical == Logical::uuid ? decode_uuid(cursor) : append_sized(read_text(cursor));
    case Kind::enumeration: append_sized(type.symbols[read_symbol(type, cursor)]); break;
    case Kind::choice: decode_union(type, cursor); break;
    case Kind::array:
    case Kind::map: decode_items(type, cursor); break;
    case Kind::record:
      out_.push_back(1);
      for (const AvroField& field : type.fields) decode(*field.type, cursor);
      break;
    case Kind::recursion:
      print(type, cursor, 0);
      append_sized(view_of(json_));
      json_.clear();
      break;
  }
  check_size();
}

void OpaqueDecoder::decode_union(const AvroType& choice, Cursor& cursor) {
  const std::size_t chosen = read_branch(choice, cursor);
  const AvroType& branch = *choice.children[chosen];
  if (branch.kind == Kind::null || choice.value_branches == 1) return decode(branch, cursor);
  out_.push_back(1);
  for (std::size_t i = 0; i < choice.children.size(); ++i) {
    if (i == chosen) decode(branch, cursor);
    if (i != chosen && choice.children[i]->kind != Kind::null) out_.push_back(0);
  }
}

void OpaqueDecoder::decode_items(const AvroType& collection, Cursor& cursor) {
  std::uint32_t length = 0;
  append_fixed_number(length);
  const std::size_t length_at = out_.size() - sizeof length;
  while (std::uint64_t count = read_item_count(cursor)) {
    for (; count > 0; --count, ++length) {
      if (collection.kind == Kind::map) {
        out_.push_back(1);
        append_sized(read_text(cursor));
      }
      decode(*collection.children[0], cursor);
      check_size();
    }
  }
  std::memcpy(&out_[length_at], &length, sizeof length);
}

/// From big-endian bytes of any number to little-endian ones of the type's.
void OpaqueDecoder::decode_decimal(const AvroType& type, Cursor& cursor) {
  std::string_view digits = type.width ? cursor.take(*type.width) : cursor.bytes();
  const std::size_t width = decimal_width(type);
  const char sign = !digits.empty() && (digits[0] & 0x80) != 0 ? '\xFF' : '\0';
  while (digits.size() > width && digits[0] == sign && ((digits[1] ^ sign) & 0x80) == 0) digits.remove_prefix(1);
  if (digits.size() > width) throw Damage{cat("a decimal has more than its ", type.precision, " digits")};
  out_.push_back(1);
  char* at = out_.extend(width);
  std::fill(std::ranges::reverse_copy(digits, at).out, at + width, sign);
}

void OpaqueDecoder::decode_uuid(Cursor& cursor) {
  const std::string_view text = cursor.bytes();
  out_.push_back(1);
  if (!parse_uuid(text, out_.extend(16))) throw Damage{cat(quote(text), " is no UUID")};
}

void OpaqueDecoder::decode_duration(Cursor& cursor) {
  out_.push_back(1);
  for (int part = 0; part < 3; ++part) append_fixed(cursor.take(4));
}

void OpaqueDecoder::print(const AvroType& type, Cursor& cursor, int depth) {
  check_size();
  if (!type.has_recursion) return print_without_recursion(type, cursor);
  if (type.kind == Kind::recursion) {
    check_depth(depth);
    print(*type.children[0], cursor, depth);
  } else if (type.kind == Kind::record) {
    for (const AvroField& field : type.fields) {
      json_.append(cat(&field == type.fields.data() ? '{' : ',', in_quotes(field.column), ':'));
      print(*field.type, cursor, depth + 1);
    }
    json_.push_back('}');
  } else if (type.kind == Kind::choice) {
    const std::size_t chosen = read_branch(type, cursor);
    const AvroType& branch = *type.children[chosen];
    if (branch.kind == Kind::null || type.value_branches == 1) return print(branch, cursor, depth);
    std::vector<std::string>& names = branch_names_[&type];
    if (names.empty()) names = branch_names(type);
    const auto nulls_before = std::ranges::count(std::span(type.children).first(chosen), Kind::null, &AvroType::kind);
    json_.append(cat('{', in_quotes(names[chosen - nulls_before]), ':'));
    print(branch, cursor, depth);
    json_.push_back('}');
  } else {
    print_items(type, cursor, depth + 1);
  }
}

/// A map is a list of its entries, as in the JSON of any other column.
void OpaqueDecoder::print_items(const AvroType& collection, Cursor& cursor, int depth) {
  const bool is_map = collection.kind == Kind::map;
  json_.push_back('[');
  const std::size_t start = json_.size();
  while (std::uint64_t count = read_item_count(cursor)) {
    for (; count > 0; --count) {
      if (json_.size() > start) json_.push_back(',');
      if (is_map) json_.append(cat(R"({"key":)", in_quotes(read_text(cursor)), R"(,"value":)"));
      print(*collection.children[0], cursor, depth);
      if (is_map) json_.push_back('}');
    }
  }
  json_.push_back(']');
}

void OpaqueDecoder::print_without_recursion(const AvroType& type, Cursor& cursor) {
  const auto [known, is_new] = printed_types_.try_emplace(&type);
  if (is_new) known->second = arrow_type_of(type, "");
  const std::size_t start = out_.size();
  decode(type, cursor);
  try {
    append_opaque_json(known->second, &out_[start], "", json_);
  } catch (const Error&) {
    throw Damage{"a recursive value has bytes that are not UTF-8, so it cannot be read as JSON text"};
  }
  out_.resize(start);
}

std::int32_t checked_int(std::int64_t number) {
  if (!std::in_range<std::int32_t>(number)) throw Damage{cat("the int ", number, " has more than 32 bits")};
  return static_cast<std::int32_t>(number);
}

bool checked_boolean(char byte) {
  if (byte != 0 && byte != 1) throw Damage{"a boolean is neither 0 nor 1"};
  return byte != 0;
}

}  // namespace cleave::core::avro
