#include "split/keys/key_text.h"

#include "base/ascii.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "io/text/cell.h"

namespace cleave::core {
namespace {

/// Turns 1.5e-07 into 0.00000015.
std::string without_exponent(std::string text) {
  const std::size_t mark = text.find('e');
  CLEAVE_ASSERT(mark != std::string::npos);
  const int exponent = std::stoi(text.substr(mark + 1));
  text.erase(mark);
  std::erase(text, '.');
  const std::size_t sign = text[0] == '-' ? 1 : 0;
  if (exponent < 0) return text.insert(sign, "0." + std::string(-exponent - 1, '0'));
  const std::size_t point = sign + exponent + 1;
  if (point < text.size()) return text.insert(point, ".");
  return text.append(point - text.size(), '0');
}

std::string_view without_trailing_zeros(std::string_view text) {
  const char* digits = text.data() + (text.starts_with('-') ? 1 : 0);
  const char* point = std::find_if_not(digits, text.end(), is_digit);
  const bool whole_part_is_plain = point > digits && (*digits != '0' || point == digits + 1);
  if (whole_part_is_plain && point != text.end() && *point == '.' && std::all_of(point + 1, text.end(), is_digit)) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  return text == "-0" ? text.substr(1) : text;
}

/// Infers the type of a text from that text alone, and appends the key text of the resulting value.
void append_inferred(std::string_view text, Array<char>& out) {
  const Cell cell = Cell::of(text, {});
  if (cell.evidence.has(Evidence::null_word)) return;
  Reading reading = Reading::of(cell.evidence, std::nullopt);
  reading.type.zone.clear();
  Values value{reading.type.storage()};
  value.floats.push_back(cell.number);
  value.integers.push_back(value.storage == Storage::integers ? cell.as_integer(reading) : 0);
  value.texts.push_back(text);
  append_key_text(reading.type, value, 0, out);
}

}  // namespace

void append_key_text(const DataType& type, const Values& values, std::size_t row, Array<char>& out) {
  if (is_missing(values, row)) return;
  if (type.kind == Type::text) {
    const std::string_view text = values.texts[row];
    const std::string_view plain = text.ends_with('0') || text.ends_with('.') ? without_trailing_zeros(text) : text;
    return copy_padded(out.extend(plain.size()), plain.data(), plain.size());
  }
  if (values.storage == Storage::integers) return append_text(type, values, row, out);
  std::string text = text_of(type, values, row);
  if (type.kind == Type::floating && text.find('e') != std::string::npos) text = without_exponent(std::move(text));
  out.append(without_trailing_zeros(text));
}

bool compare_directly(const DataType& a, const DataType& b) {
  return a.kind == b.kind && a.scale == b.scale && a.is_unsigned == b.is_unsigned &&
         (a.bits == b.bits || a.storage() == Storage::integers);
}

Buffer as_comparable(const DataType& type, const Buffer& chunk) {
  const Values values = decode(chunk);
  DataType plain = type;
  plain.zone.clear();
  Array<char> bytes(0);
  Array<std::size_t> ends;
  for (std::size_t row = 0; row < values.size(); ++row) {
    type.kind == Type::text ? append_inferred(values.texts[row], bytes) : append_key_text(plain, values, row, bytes);
    constexpr std::string_view midnight = " 00:00:00";
    if (bytes.size() > (ends.empty() ? 0 : ends.back()) + midnight.size() && view_of(bytes).ends_with(midnight))
      bytes.resize(bytes.size() - midnight.size());
    ends.push_back(bytes.size());
  }
  Array<std::string_view> texts(ends.size());
  for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++])
    texts[row] = {&bytes[begin], ends[row] - begin};
  return encode_plainly(texts);
}

}  // namespace cleave::core
