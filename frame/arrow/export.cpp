#include "frame/arrow/export.h"

#include <cmath>
#include <numeric>

#include "base/text.h"
#include "frame/arrow/import.h"
#include "frame/calendar.h"
#include "frame/chunk_format.h"

namespace cleave::core {
namespace {

using enum ArrowShape::Kind;

struct ExportedArray {
  std::vector<Array<char>> buffers;
  std::vector<const void*> addresses;
  std::vector<Released<ArrowArray>> children;
  std::vector<ArrowArray*> pointers;
};

template <class Byte>
Array<char> pack_bits(const Array<Byte>& bytes, int flip) {
  Array<char> packed((bytes.size() + 7) / 8);
  for (std::size_t i = 0; i < packed.size(); ++i) {
    const std::uint64_t lowest_bits = load_unaligned<std::uint64_t>(&bytes[8 * i]) & 0x0101010101010101;
    packed[i] = static_cast<char>((lowest_bits * 0x0102040810204080 >> 56) ^ flip);
  }
  return packed;
}

/// The bits of a 16-bit float, which must hold the value exactly.
std::uint16_t half_of(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7E00 : 0x7C00);
  const int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
  return sign | (((exponent + 14) << 10) + static_cast<int>(std::ldexp(std::abs(value), 10 - exponent)));
}

template <class To, class From, class Convert = std::identity>
void store(const Array<From>& from, Array<char>& slots, Convert convert = {}) {
  std::ranges::transform(from, reinterpret_cast<To*>(slots.extend(from.size() * sizeof(To))),
                         [&](From value) { return static_cast<To>(convert(value)); });
}

std::uint32_t take_length(const char*& at) { return load_unaligned<std::uint32_t>(std::exchange(at, at + 4)); }

}  // namespace

const char* skip_opaque(const ArrowType& type, const char* at) {
  const auto [kind, width] = type.shape;
  if (kind == dictionary) return skip_opaque(type.children[0], at);
  if (*at++ == 0) return at;
  if (kind == bits || kind == fixed) return at + (kind == bits ? 1 : width);
  if (kind == record) {
    for (const ArrowType& child : type.children) at = skip_opaque(child, at);
    return at;
  }
  std::uint32_t length = take_length(at);
  if (kind == bytes || kind == view) return at + length;
  for (; length > 0; --length) at = skip_opaque(type.children[0], at);
  return at;
}

ArrayBuilder::ArrayBuilder(const ArrowType& type) : type_(type) {
  for (const ArrowType& child : type.children) children_.emplace_back(child);
  start();
  if (type.shape.kind != dictionary) return;
  entries_.emplace();
  for (const std::string& category : type.categories) append_entry(Buffer::copy_of(category).view());
  start();
}

void ArrayBuilder::start() {
  length_ = 0;
  nulls_.resize(0);
  slots_.resize(0);
  data_.resize(0);
  if (type_.shape.kind == bytes || type_.shape.kind == list) append_number(0);
}

Released<ArrowArray> ArrayBuilder::build(std::span<const Buffer> columns) {
  CLEAVE_ASSERT(type_.shape.kind == record && (columns.empty() || columns.size() == children_.size()));
  for (std::size_t column = 0; column < columns.size(); ++column) {
    ArrayBuilder& child = children_[column];
    child.entries_ ? child.append(factor(columns[column])) : child.append(decode(columns[column]));
  }
  length_ = columns.empty() ? 0 : rows_of(columns.front());
  return finish();
}

void ArrayBuilder::append(const Factors& factors) {
  const auto& [values, choices] = factors;
  if (choices.empty()) return append(values);
  const Array<std::uint32_t> chosen = factors.chosen();
  Array<std::uint32_t> places(values.size());
  for (std::uint32_t place = 0; place < chosen.size(); ++place) places[chosen[place]] = place;
  append(values.gather(chosen));
  const Array<char> indices = std::exchange(slots_, Array<char>(choices.size() * type_.shape.width));
  const Array<std::uint8_t> nulls = std::exchange(nulls_, Array<std::uint8_t>(length_ = choices.size()));
  std::ranges::transform(choices, nulls_.begin(), [&](std::uint32_t choice) { return nulls[places[choice]]; });
  with_code_type(static_cast<int>(type_.shape.width * 8), [&]<class Code>(Code) {
    std::ranges::transform(choices, reinterpret_cast<Code*>(slots_.data()), [&](std::uint32_t choice) {
      return reinterpret_cast<const Code*>(indices.data())[places[choice]];
    });
  });
}

void ArrayBuilder::append(const Values& values) {
  const ArrowShape::Kind kind = type_.shape.kind;
  if (type_.data_type().kind == Type::opaque) {
    for (std::size_t row = 0; row < values.size(); ++row) {
      const char* at = values.texts[row].data();
      values.is_null(row) ? append_blank(false) : append_opaque(at);
    }
  } else if (kind == dictionary) {
    ArrayBuilder without_dictionary(type_.value_type());
    without_dictionary.append(values);
    const Released<ArrowArray> plain = without_dictionary.finish();
    Array<char> value;
    for (std::size_t row = 0; row < values.size(); ++row, value.clear()) {
      core::append_opaque(type_.children[0], plain, row, value);
      values.is_null(row) ? append_blank(false) : append_entry(view_of(value));
    }
  } else {
    length_ = values.size();
    nulls_.append(values.nulls);
    if (values.storage != Storage::bytes) return append_numbers(values);
    if (kind != fixed)
      data_.reserve(std::transform_reduce(values.texts.begin(), values.texts.end(), std::size_t{0}, std::plus(),
                                          std::ranges::size));
    for (const std::string_view text : std::span(values.texts).first(kind == null ? 0 : length_)) append_bytes(text);
  }
}

void ArrayBuilder::append_numbers(const Values& values) {
  const std::size_t width = std::max<std::size_t>(type_.shape.width, 1);
  if (type_.format == "tdm")
    return store<std::int64_t>(values.integers, slots_,
                               [](std::int64_t days) { return days * seconds_per_day * 1000; });
  if (values.storage == Storage::integers)
    return with_code_type(static_cast<int>(width * 8), [&]<class Code>(Code) { store<Code>(values.integers, slots_); });
  if (width == 2) return store<std::uint16_t>(values.floats, slots_, half_of);
  width == 4 ? store<float>(values.floats, slots_) : store<double>(values.floats, slots_);
}

void ArrayBuilder::append_validity(bool valid) {
  ++length_;
  nulls_.push_back(valid ? 0 : 1);
}

void ArrayBuilder::append_number(std::uint64_t number) {
  const std::size_t width = type_.shape.width;
  const bool is_unsigned = type_.shape.kind == dictionary && type_.format[0] < 'a';
  if (width < 8 && number >> (8 * width - (is_unsigned ? 0 : 1)) != 0) {
    fail("column ", quote(type_.name), " has more values in one batch than its Arrow type can number; lower ",
         option("chunk-size"));
  }
  std::memcpy(slots_.extend(width), &number, sizeof number);
}

void ArrayBuilder::append_bytes(std::string_view text) {
  if (type_.shape.kind == fixed) {
    slots_.append(text);
    return slots_.resize(slots_.size() + type_.shape.width - text.size(), 0);
  }
  if (type_.shape.kind == view) {
    std::array<std::uint32_t, 4> slot{static_cast<std::uint32_t>(text.size()), 0, 0,
                                      text.size() <= 12 ? 0 : static_cast<std::uint32_t>(data_.size())};
    text.copy(reinterpret_cast<char*>(&slot[1]), text.size() <= 12 ? 12 : 4);
    std::memcpy(slots_.extend(sizeof slot), &slot, sizeof slot);
    if (text.size() <= 12) return;
  }
  copy_padded(data_.extend(text.size()), text.data(), text.size());
  if (type_.shape.kind == bytes) append_number(data_.size());
}

void ArrayBuilder::append_opaque(const char*& at) {
  const auto [kind, width] = type_.shape;
  const char* start = at;
  if (*at++ == 0) return append_blank(false);
  if (kind == dictionary) return append_entry({start, at = skip_opaque(type_, start)});
  append_validity(true);
  if (kind == bits) return slots_.push_back(*at++);
  if (kind == record) {
    for (ArrayBuilder& child : children_) child.append_opaque(at);
    return;
  }
  const std::size_t length = kind == fixed ? width : take_length(at);
  if (children_.empty()) return append_bytes({std::exchange(at, at + length), length});
  for (std::size_t i = 0; i < length; ++i) children_[0].append_opaque(at);
  if (kind == list) append_number(children_[0].length_);
}

void ArrayBuilder::append_blank(bool valid) {
  const auto [kind, width] = type_.shape;
  append_validity(valid && kind != dictionary);
  if (kind == bits) slots_.push_back(0);
  if (kind == fixed || kind == bytes || kind == view) append_bytes(empty_text());
  if (kind == list || kind == dictionary) return append_number(kind == list ? children_[0].length_ : 0);
  for (ArrayBuilder& child : children_) {
    for (std::size_t i = 0; i < (kind == fixed_list ? width : 1); ++i) child.append_blank(!child.type_.is_nullable());
  }
}

void ArrayBuilder::append_entry(std::string_view value) {
  std::uint32_t index = 0;
  entries_->intern({&value, 1}, &index);
  append_validity(true);
  append_number(index);
}

Released<ArrowArray> ArrayBuilder::finish() {
  const ArrowShape::Kind kind = type_.shape.kind;
  for (std::size_t entry = 0; entries_ && entry < entries_->size(); ++entry) {
    const char* at = entries_->key(entry).data();
    children_[0].append_opaque(at);
  }
  auto owner = std::make_unique<ExportedArray>();
  for (ArrayBuilder& child : children_) owner->children.push_back(child.finish());
  for (ArrowArray& child : owner->children) owner->pointers.push_back(&child);

  const std::int64_t null_count = std::ranges::count(nulls_, 1);
  const std::uint64_t data_size = data_.size();
  std::vector<Array<char>>& buffers = owner->buffers;
  if (kind != null) buffers.push_back(null_count > 0 ? pack_bits(nulls_, 0xFF) : Array<char>());
  if (kind != null && kind != record && kind != fixed_list)
    buffers.push_back(kind == bits ? pack_bits(slots_, 0) : std::exchange(slots_, {}));
  if (kind == bytes || kind == view) buffers.push_back(std::exchange(data_, {}));
  if (kind == view) std::memcpy(buffers.emplace_back(sizeof data_size).data(), &data_size, sizeof data_size);
  for (const Array<char>& buffer : buffers) owner->addresses.push_back(buffer.data());

  Released<ArrowArray> array;
  static_cast<ArrowArray&>(array) = {static_cast<std::int64_t>(length_),
                                     null_count,
                                     0,
                                     std::ssize(buffers),
                                     entries_ ? 0 : std::ssize(children_),
                                     owner->addresses.data(),
                                     owner->pointers.data(),
                                     entries_ ? owner->pointers[0] : nullptr,
                                     [](ArrowArray* released) {
                                       delete static_cast<ExportedArray*>(released->private_data);
                                       released->release = nullptr;
                                     },
                                     owner.release()};
  start();
  return array;
}

}  // namespace cleave::core
