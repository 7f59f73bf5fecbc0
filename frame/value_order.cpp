#include "frame/value_order.h"

#include <charconv>
#include <limits>

#include "frame/value_text.h"

namespace cleave::core {
namespace {

// In a row's key, a number is one byte (0 for null) and then its 8 bytes. A text is its length in 4 bytes (null_length
// for null) and then its bytes.
constexpr std::uint32_t null_length = UINT32_MAX;
constexpr std::size_t number_size = 9;

char* write_key(char* at, const Values& values, std::size_t row) {
  const bool missing = is_missing(values, row);
  if (values.storage == Storage::bytes) {
    const std::string_view text = values.texts[row];
    const auto length = missing ? null_length : static_cast<std::uint32_t>(text.size());
    std::memcpy(at, &length, sizeof length);
    copy_padded(at + sizeof length, text.data(), text.size());
    return at + sizeof length + text.size();
  }
  std::int64_t word = 0;
  if (values.storage == Storage::integers) word = values.integers[row];
  if (values.storage == Storage::floats && !missing) word = std::bit_cast<std::int64_t>(values.floats[row] + 0.0);
  at[0] = missing ? 0 : 1;
  std::memcpy(at + 1, &word, sizeof word);
  return at + number_size;
}

}  // namespace

bool bytes_before(const DataType& type, std::string_view a, std::string_view b) {
  // A null decimal has no bytes.
  if (type.kind != Type::decimal || a.empty() || b.empty()) return a < b;
  if (a.back() != b.back()) return static_cast<signed char>(a.back()) < static_cast<signed char>(b.back());
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend(),
                                      [](unsigned char x, unsigned char y) { return x < y; });
}

Array<double> as_doubles(const DataType& type, const Values& values) {
  if (values.storage == Storage::floats) return Array<double>(std::span<const double>(values.floats));
  Array<double> out(values.size());
  Array<char> text;
  for (std::size_t row = 0; row < out.size(); ++row) {
    if (values.is_null(row)) {
      out[row] = std::numeric_limits<double>::quiet_NaN();
    } else if (values.storage == Storage::bytes) {
      text.clear();
      append_text(type, values, row, text);
      std::from_chars(text.begin(), text.end(), out[row]);
    } else {
      const std::int64_t value = values.integers[row];
      out[row] = type.is_unsigned ? static_cast<double>(static_cast<std::uint64_t>(value)) : static_cast<double>(value);
    }
  }
  return out;
}

RowKeys row_keys(std::span<const Values> columns) {
  const std::size_t rows = columns.front().size();
  std::size_t size = 0;
  for (const Values& column : columns) {
    CLEAVE_ASSERT(column.size() == rows);
    size += rows * (column.storage == Storage::bytes ? sizeof null_length : number_size);
    for (const std::string_view text : column.texts) size += text.size();
  }
  RowKeys out{Array<std::string_view>(rows), Array<char>(size)};
  char* at = out.bytes.data();
  for (std::size_t row = 0; row < rows; ++row) {
    char* start = at;
    for (const Values& column : columns) at = write_key(at, column, row);
    out.keys[row] = {start, at};
  }
  return out;
}

}  // namespace cleave::core
