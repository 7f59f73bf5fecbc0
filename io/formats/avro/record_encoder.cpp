#include "io/formats/avro/record_encoder.h"

#include <unordered_map>

#include "base/text.h"
#include "frame/arrow/import.h"
#include "frame/chunk_format.h"
#include "frame/value_text.h"
#include "io/formats/avro/binary.h"

namespace cleave::core::avro {
namespace {

template <class Number>
Number take_number(const char*& at) {
  return load_unaligned<Number>(std::exchange(at, at + sizeof(Number)));
}

template <class Number>
void append_raw(Number number, Array<char>& out) {
  std::memcpy(out.extend(sizeof number), &number, sizeof number);
}

}  // namespace

/// Writes the values of one Arrow type as those of one Avro type. take_*() read opaque values, and move past them.
class RecordEncoder::ValueEncoder {
 public:
  ValueEncoder(const AvroType& declared, const ArrowType& arrow, const std::string& column)
      : type_(&declared.without_null()),
        leaf_(without_children(arrow.value_type())),
        from_(leaf_.data_type()),
        column_(column) {
    for (int i = 0; declared.kind == Kind::choice && i < std::ssize(declared.children); ++i) {
      if (declared.children[i]->kind == Kind::null) null_index_ = i;
      if (declared.children[i] == type_) value_index_ = i;
    }
    for (const std::string& symbol : type_->symbols) symbols_.emplace(symbol, symbols_.size());
    set_time_factors();
    add_parts(arrow.value_type().children);
  }

  void append(const Values& values, std::size_t row, Array<char>& out) const {
    if (values.is_null(row)) return append_null(out);
    if (from_.kind == Type::opaque) {
      const char* at = values.texts[row].data();
      return take(at, out);
    }
    if (value_index_ >= 0) append_number(value_index_, out);
    append_present(values, row, out);
  }

 private:
  static ArrowType without_children(const ArrowType& type) {
    return {.format = type.format, .metadata = type.metadata, .shape = type.shape};
  }

  void set_time_factors() {
    if (type_->logical != Logical::time && from_.kind != Type::timestamp) return;
    const int digits = 3 * static_cast<int>(std::string_view("smun").find(leaf_.format[2]));
    multiplier_ = static_cast<std::int64_t>(powers_of_ten[std::max(type_->scale - digits, 0)]);
    divisor_ = static_cast<std::int64_t>(powers_of_ten[std::max(digits - type_->scale, 0)]);
  }

  void add_parts(const std::vector<ArrowType>& children) {
    static const AvroType key{Kind::string};
    if (type_->kind == Kind::array) parts_.emplace_back(*type_->children[0], children[0], column_);
    if (type_->kind == Kind::map) {
      parts_.emplace_back(key, children[0].children[0], column_);
      parts_.emplace_back(*type_->children[0], children[0].children[1], column_);
    }
    for (const AvroField& field : type_->fields) parts_.emplace_back(*field.type, children[parts_.size()], column_);
    for (int i = 0; type_->kind == Kind::choice && i < std::ssize(type_->children); ++i) {
      if (type_->children[i]->kind != Kind::null)
        parts_.emplace_back(*type_->children[i], children[parts_.size()], column_).value_index_ = i;
    }
  }

  [[noreturn]] void fail_value(std::string_view what) const {
    fail("column ", quote(column_), " cannot be written as Avro: it holds ", what);
  }

  void append_null(Array<char>& out) const {
    if (null_index_ >= 0) return append_number(null_index_, out);
    if (type_->kind != Kind::null) fail_value("a null, though its type allows none");
  }

  void append_present(const Values& values, std::size_t row, Array<char>& out) const {
    switch (values.storage) {
      case Storage::integers: return append_integer(values.integers[row], out);
      case Storage::floats: return append_float(values.floats[row], out);
      case Storage::bytes: return append_text(values.texts[row], out);
    }
  }

  void append_integer(std::int64_t value, Array<char>& out) const {
    if (type_->kind == Kind::boolean) return out.push_back(static_cast<char>(value));
    if (type_->logical == Logical::decimal) {
      const std::array<std::int64_t, 2> unsigned_value{value, 0};
      return append_decimal({reinterpret_cast<const char*>(unsigned_value.data()), sizeof unsigned_value}, out);
    }
    if (divisor_ > 1) {
      if (value % divisor_ != 0) fail_value("a time of day that is finer than a microsecond");
      value /= divisor_;
    }
    if (__builtin_mul_overflow(value, multiplier_, &value) ||
        (type_->kind == Kind::int32 && !std::in_range<std::int32_t>(value)))
      fail_value("a date or time that is too far off");
    append_number(value, out);
  }

  void append_float(double value, Array<char>& out) const {
    type_->kind == Kind::float32 ? append_raw(static_cast<float>(value), out) : append_raw(value, out);
  }

  void append_text(std::string_view text, Array<char>& out) const {
    if (type_->logical == Logical::decimal) return append_decimal(text, out);
    if (type_->kind == Kind::fixed) return out.append(text);
    if (type_->kind == Kind::enumeration) {
      const auto found = symbols_.find(text);
      if (found == symbols_.end()) fail_value(cat(quote(text), ", which is no symbol of its enum"));
      return append_number(found->second, out);
    }
    if (type_->logical != Logical::uuid) return append_bytes(text, out);
    append_bytes(text_of(from_, {.storage = Storage::bytes, .texts = Array<std::string_view>(1, text)}, 0), out);
  }

  /// From little-endian bytes to big-endian ones: as many as a fixed type has, or else the fewest.
  void append_decimal(std::string_view digits, Array<char>& out) const {
    const char sign = (digits.back() & 0x80) != 0 ? '\xFF' : '\0';
    while (digits.size() > 1 && digits.back() == sign && ((digits[digits.size() - 2] ^ sign) & 0x80) == 0)
      digits.remove_suffix(1);
    const std::size_t size = type_->width.value_or(digits.size());
    if (size < digits.size()) fail_value("a decimal with too many digits");
    if (!type_->width) append_number(static_cast<std::int64_t>(size), out);
    out.resize(out.size() + size - digits.size(), sign);
    std::ranges::reverse_copy(digits, out.extend(digits.size()));
  }

  void take(const char*& at, Array<char>& out) const {
    if (*at++ == 0) return append_null(out);
    if (value_index_ >= 0) append_number(value_index_, out);
    if (type_->logical == Logical::duration) return take_duration(at, out);
    switch (type_->kind) {
      case Kind::choice: return take_branch(at, out);
      case Kind::array:
      case Kind::map: return take_items(at, out);
      case Kind::record:
        for (const ValueEncoder& field : parts_) field.take(at, out);
        return;
      default: return take_leaf(at, out);
    }
  }

  void take_leaf(const char*& at, Array<char>& out) const {
    const auto [kind, width] = leaf_.shape;
    if (kind == ArrowShape::bits) return out.push_back(*at++);
    const std::size_t size = kind == ArrowShape::fixed ? width : take_number<std::uint32_t>(at);
    const char* value = std::exchange(at, at + size);
    if (from_.storage() == Storage::bytes && type_->logical != Logical::time) return append_text({value, size}, out);
    if (from_.kind == Type::floating && size > 2) return out.append({value, size});
    if (from_.kind == Type::floating || (from_.kind == Type::date && size == 8)) {
      // Floats of 16 bits and dates in milliseconds are rare, and the importer converts them.
      std::array<const void*, 2> buffers{nullptr, value};
      Array<char> unused;
      const ArrowArray one{1, 0, 0, 2, 0, buffers.data(), nullptr, nullptr, nullptr, nullptr};
      return append_present(import_values(leaf_, one, 0, 1, unused), 0, out);
    }
    with_code_type(static_cast<int>(8 * size), [&]<class Code>(Code) {
      append_integer(from_.is_unsigned ? static_cast<std::int64_t>(load_unaligned<Code>(value))
                                       : std::int64_t{load_unaligned<std::make_signed_t<Code>>(value)},
                     out);
    });
  }

  void take_items(const char*& at, Array<char>& out) const {
    const auto count = take_number<std::uint32_t>(at);
    if (count > 0) append_number(count, out);
    for (std::uint32_t item = 0; item < count; ++item) {
      if (type_->kind == Kind::map && *at++ == 0) fail_value("a map with a null entry");
      for (const ValueEncoder& part : parts_) part.take(at, out);
    }
    out.push_back(0);
  }

  /// A union's struct has one member that is not null.
  void take_branch(const char*& at, Array<char>& out) const {
    std::size_t present = 0;
    for (const ValueEncoder& branch : parts_) {
      if (*at == 0) {
        ++at;
      } else {
        branch.take(at, out);
        ++present;
      }
    }
    if (present != 1) fail_value(cat("a union with ", present, " values"));
  }

  /// From the struct that it was read as, or from one of Arrow's intervals.
  void take_duration(const char*& at, Array<char>& out) const {
    if (leaf_.shape.kind == ArrowShape::record) {
      for (int part = 0; part < 3; ++part) append_raw(take_number<std::uint32_t>(++at), out);
      return;
    }
    constexpr std::int64_t million = 1'000'000;
    const std::int64_t months = leaf_.format == "tiD" ? 0 : take_number<std::int32_t>(at);
    const std::int64_t days = leaf_.format == "tiM" ? 0 : take_number<std::int32_t>(at);
    std::int64_t nanoseconds = 0;
    if (leaf_.format == "tiD") nanoseconds = take_number<std::int32_t>(at) * million;
    if (leaf_.format == "tin") nanoseconds = take_number<std::int64_t>(at);
    for (const std::int64_t part : {months, days, nanoseconds / million}) {
      if (!std::in_range<std::uint32_t>(part) || nanoseconds % million != 0)
        fail_value("an interval that is negative, too long, or finer than a millisecond");
      append_raw(static_cast<std::uint32_t>(part), out);
    }
  }

  const AvroType* type_;
  ArrowType leaf_;
  DataType from_;
  std::string column_;
  /// The branches of the union around the type, if there is one.
  int null_index_ = -1;
  int value_index_ = -1;
  std::int64_t multiplier_ = 1;
  std::int64_t divisor_ = 1;
  std::unordered_map<std::string_view, std::int64_t> symbols_;
  /// The fields of a record, the item of an array, the key and the value of a map, or the branches of a union.
  std::vector<ValueEncoder> parts_;
};

RecordEncoder::RecordEncoder(const AvroSchema& schema, const Schema& columns) {
  CLEAVE_ASSERT(schema.columns().size() == columns.size());
  for (const Field& column : columns)
    columns_.emplace_back(*schema.columns()[columns_.size()].type, ArrowType::of(column), column.name);
}

RecordEncoder::~RecordEncoder() = default;

void RecordEncoder::append(std::span<const Values> columns, std::size_t row, Array<char>& out) const {
  for (std::size_t column = 0; column < columns.size(); ++column) columns_[column].append(columns[column], row, out);
}

}  // namespace cleave::core::avro
