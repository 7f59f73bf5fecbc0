#include "frame/arrow/opaque_text.h"

#include <array>

#include "base/text.h"
#include "frame/arrow/export.h"
#include "frame/arrow/import.h"
#include "frame/arrow/members.h"
#include "frame/chunk.h"
#include "frame/json_text.h"
#include "frame/value_text.h"

namespace cleave::core {
namespace {

std::string clock_text(const ArrowType& type, std::string_view bytes) {
  if (!type.format.starts_with("tt")) {
    // An interval: its months, days and finer units, as far as it has them.
    std::string text = std::to_string(load_unaligned<std::int32_t>(bytes.data()));
    if (bytes.size() > 4) text += cat(" ", load_unaligned<std::int32_t>(&bytes[4]));
    return bytes.size() > 8 ? cat(text, " ", load_unaligned<std::int64_t>(&bytes[8])) : text;
  }
  const DataType time{.kind = Type::timestamp,
                      .scale = 3 * static_cast<int>(std::string_view("smun").find(type.format[2]))};
  return text_of(time, bytes.size() == 4 ? load_unaligned<std::int32_t>(bytes.data())
                                         : load_unaligned<std::int64_t>(bytes.data()))
      .substr(11);
}

void append_leaf(const ArrowType& type, const char* at, std::string_view column, Array<char>& out) {
  const DataType own = type.data_type();
  if (own.kind == Type::opaque) return append_json_string(clock_text(type, {at, type.shape.width}), out);
  if (is_json_text(type)) {
    const std::string_view json(at + 4, load_unaligned<std::uint32_t>(at));
    // A line end can only stand between tokens.
    const auto is_line_end = [](char letter) { return letter == '\n' || letter == '\r'; };
    std::ranges::replace_copy_if(json, out.extend(json.size()), is_line_end, ' ');
    return;
  }
  Values value{Storage::bytes};
  Array<char> bytes;
  if (type.shape.kind == ArrowShape::bytes || type.shape.kind == ArrowShape::view) {
    value.texts.push_back({at + 4, load_unaligned<std::uint32_t>(at)});
  } else {
    std::array<const void*, 2> buffers{nullptr, at};
    value = import_values(type, {1, 0, 0, 2, 0, buffers.data(), nullptr, nullptr, nullptr, nullptr}, 0, 1, bytes);
  }
  append_json_value(own, value, 0, column, out);
}

}  // namespace

const char* append_opaque_json(const ArrowType& declared, const char* at, std::string_view column, Array<char>& out) {
  const ArrowType& type = declared.value_type();
  if (*at == 0 || (type.children.empty() && type.shape.kind != ArrowShape::record)) {
    *at == 0 ? out.append(std::string_view("null")) : append_leaf(type, at + 1, column, out);
    return skip_opaque(type, at);
  }
  const bool is_record = type.shape.kind == ArrowShape::record;
  const std::size_t count = is_record ? type.children.size() : load_unaligned<std::uint32_t>(at + 1);
  at += is_record ? 1 : 5;
  out.push_back(is_record ? '{' : '[');
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) out.push_back(',');
    if (is_record) append_json_string(type.children[i].name, out);
    if (is_record) out.push_back(':');
    at = append_opaque_json(type.children[is_record ? i : 0], at, column, out);
  }
  out.push_back(is_record ? '}' : ']');
  return at;
}

bool is_nested(const Field& field) {
  return field.type.kind == Type::opaque && ArrowType::of(field).value_type().format.starts_with('+');
}

Buffer opaque_as_text(const Field& field, const Buffer& chunk) {
  const ArrowType type = ArrowType::of(field);
  const bool nested = is_nested(field);
  Values values = decode(chunk);
  Array<char> bytes(0);
  Array<std::size_t> ends;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!values.is_null(row) && nested) append_opaque_json(type, values.texts[row].data(), field.name, bytes);
    if (!values.is_null(row) && !nested) bytes.append(clock_text(type.value_type(), values.texts[row].substr(1)));
    ends.push_back(bytes.size());
  }
  for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++])
    values.texts[row] = {&bytes[begin], ends[row] - begin};
  return encode(values);
}

}  // namespace cleave::core
