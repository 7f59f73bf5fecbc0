#include "frame/arrow/import.h"

#include <bit>
#include <cmath>

#include "frame/calendar.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/widen.h"

namespace cleave::core {
namespace {

constexpr std::int64_t most_categories = 65536;

bool bit_at(const void* bits, std::size_t index) {
  return (static_cast<const std::uint8_t*>(bits)[index / 8] >> index % 8 & 1) != 0;
}

/// Reads an array's buffers. Rows are counted from the array's own offset.
struct ArrayView {
  const ArrowType& type;
  const ArrowArray& array;

  bool may_have_nulls() const {
    return type.shape.kind == ArrowShape::null || (array.null_count != 0 && array.buffers[0] != nullptr);
  }
  bool is_null(std::size_t row) const {
    return may_have_nulls() && (type.shape.kind == ArrowShape::null || !bit_at(array.buffers[0], array.offset + row));
  }
  /// Calls `visit` with each null row of [first, first + count), counted from `first`.
  template <class Visit>
  void for_each_null(std::size_t first, std::size_t count, Visit visit) const {
    for (std::size_t row = 0; row < count && may_have_nulls();) {
      const std::size_t bit = array.offset + first + row;
      if (type.shape.kind == ArrowShape::null || bit % 8 != 0 || count - row < 64) {
        if (is_null(first + row)) visit(row);
        ++row;
        continue;
      }
      for (std::uint64_t nulls = ~load_unaligned<std::uint64_t>(static_cast<const char*>(array.buffers[0]) + bit / 8);
           nulls != 0; nulls &= nulls - 1)
        visit(row + std::countr_zero(nulls));
      row += 64;
    }
  }
  const char* slot(std::size_t row, std::size_t width) const {
    return static_cast<const char*>(array.buffers[1]) + (array.offset + row) * width;
  }

  /// An offset or an index, which are never negative.
  std::uint64_t number(std::size_t row) const {
    std::uint64_t found = 0;
    with_code_type(static_cast<int>(type.shape.width * 8),
                   [&]<class Code>(Code) { found = load_unaligned<Code>(slot(row, sizeof(Code))); });
    return found;
  }

  std::string_view bytes(std::size_t row) const {
    if (type.shape.kind == ArrowShape::fixed) return {slot(row, type.shape.width), type.shape.width};
    if (type.shape.kind == ArrowShape::bytes)
      return {static_cast<const char*>(array.buffers[2]) + number(row), number(row + 1) - number(row)};
    const auto view = load_unaligned<std::array<std::uint32_t, 4>>(slot(row, 16));
    return {view[0] <= 12 ? slot(row, 16) + 4 : static_cast<const char*>(array.buffers[2 + view[2]]) + view[3],
            view[0]};
  }
};

double float_of_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double magnitude = exponent == 31
                               ? (fraction == 0 ? INFINITY : NAN)
                               : std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

template <class From, class To>
void convert(const char* from, Array<To>& to) {
  To* __restrict out = to.data();
  for (std::size_t row = 0, count = to.size(); row < count; ++row)
    out[row] = static_cast<To>(+load_unaligned<From>(from + row * sizeof(From)));
}

void import_numbers(const ArrayView& view, const DataType& type, std::size_t first, Values& out) {
  const std::size_t width = view.type.shape.width;
  const char* from = view.slot(first, width);
  if (type.kind == Type::boolean) {
    for (std::size_t row = 0; row < out.size(); ++row)
      out.integers[row] = bit_at(view.array.buffers[1], view.array.offset + first + row) ? 1 : 0;
  } else if (type.kind != Type::floating) {
    with_code_type(static_cast<int>(width * 8), [&]<class Code>(Code) {
      type.is_unsigned ? convert<Code>(from, out.integers) : convert<std::make_signed_t<Code>>(from, out.integers);
    });
  } else if (width > 2) {
    width == 4 ? convert<float>(from, out.floats) : convert<double>(from, out.floats);
  } else {
    for (std::size_t row = 0; row < out.size(); ++row)
      out.floats[row] = float_of_half(load_unaligned<std::uint16_t>(from + 2 * row));
  }
  if (view.type.format != "tdm") return;
  for (std::int64_t& date : out.integers) date = floor_divide(date, 1000 * seconds_per_day);
}

void import_bytes(const ArrayView& view, bool opaque, std::size_t first, Values& out, Array<char>& bytes) {
  const std::size_t count = out.size();
  bytes.resize(0);
  if (view.type.shape.kind == ArrowShape::bytes) {
    const std::uint64_t start = view.number(first);
    if (const std::uint64_t size = view.number(first + count) - start; size > 0)
      bytes.append({view.bytes(first).data(), size});
    for (std::uint64_t row = 0, begin = 0, end = 0; row < count; ++row, begin = end) {
      end = view.number(first + row + 1) - start;
      out.texts[row] = {&bytes[begin], end - begin};
    }
    return;
  }
  Array<std::size_t> ends(count);
  for (std::size_t row = 0; row < count; ++row) {
    if (!view.is_null(first + row))
      opaque ? append_opaque(view.type, view.array, first + row, bytes) : bytes.append(view.bytes(first + row));
    ends[row] = bytes.size();
  }
  for (std::size_t row = 0, begin = 0; row < count; begin = ends[row++])
    out.texts[row] = {&bytes[begin], ends[row] - begin};
}

/// Each row's index into the dictionary. That of a null is one past the last entry.
Array<std::uint32_t> import_indices(const ArrayView& view, std::size_t first, std::size_t count) {
  Array<std::uint32_t> indices(count);
  const auto entries = static_cast<std::uint32_t>(view.array.dictionary->length);
  with_code_type(static_cast<int>(view.type.shape.width * 8),
                 [&]<class Code>(Code) { convert<Code>(view.slot(first, sizeof(Code)), indices); });
  for (std::uint32_t& index : indices) index = std::min(index, entries);
  view.for_each_null(first, count, [&](std::size_t row) { indices[row] = entries; });
  return indices;
}

/// A dictionary's entries, and then null.
Values import_entries(const ArrayView& view, Array<char>& bytes) {
  Values entries =
      import_values(view.type.children[0], *view.array.dictionary, 0, view.array.dictionary->length, bytes);
  entries.resize(entries.size() + 1);
  entries.set_null(entries.size() - 1);
  return entries;
}

void append_length(std::size_t length, Array<char>& out) {
  const auto narrow = static_cast<std::uint32_t>(length);
  std::memcpy(out.extend(sizeof narrow), &narrow, sizeof narrow);
}

}  // namespace

Values import_values(const ArrowType& type, const ArrowArray& array, std::size_t first, std::size_t count,
                     Array<char>& bytes) {
  CLEAVE_ASSERT(std::cmp_less_equal(first + count, array.length));
  const ArrayView view{type, array};
  if (type.shape.kind == ArrowShape::dictionary && count > 0)
    return import_entries(view, bytes).gather(import_indices(view, first, count));
  const DataType own = type.data_type();
  Values out{own.storage()};
  out.resize(count);
  if (count == 0) return out;
  out.storage == Storage::bytes ? import_bytes(view, own.kind == Type::opaque, first, out, bytes)
                                : import_numbers(view, own, first, out);
  view.for_each_null(first, count, [&](std::size_t row) { out.set_null(row); });
  return out;
}

Buffer import_chunk(const ArrowType& type, const ArrowArray& array, std::size_t first, std::size_t count,
                    const Field& column) {
  Array<char> bytes;
  if (type.value_type().shape.kind == ArrowShape::null) {
    Values null{column.type.storage()};
    null.resize(1);
    null.set_null(0);
    return take(encode(null), Array<std::uint32_t>(count, 0));
  }
  if (type.shape.kind == ArrowShape::dictionary && column.type.storage() == Storage::bytes &&
      type.data_type() == column.type && count > 0 && std::cmp_less(array.dictionary->length, count)) {
    return encode(Factors{import_entries({type, array}, bytes), import_indices({type, array}, first, count)});
  }
  Array<char> wider_bytes;
  return encode(widen(import_values(type, array, first, count, bytes), type.data_type(), column, wider_bytes));
}

void append_opaque(const ArrowType& type, const ArrowArray& array, std::size_t row, Array<char>& out) {
  using enum ArrowShape::Kind;
  const ArrayView values{type, array};
  const auto [kind, width] = type.shape;
  if (values.is_null(row)) return out.push_back(0);
  if (kind == dictionary) return append_opaque(type.children[0], *array.dictionary, values.number(row), out);
  out.push_back(1);
  if (kind == bits) return out.push_back(bit_at(array.buffers[1], array.offset + row) ? 1 : 0);
  if (kind == record) {
    for (std::size_t i = 0; i < type.children.size(); ++i)
      append_opaque(type.children[i], *array.children[i], array.offset + row, out);
  } else if (kind == list || kind == fixed_list) {
    const std::size_t begin = kind == list ? values.number(row) : (array.offset + row) * width;
    const std::size_t end = kind == list ? values.number(row + 1) : begin + width;
    append_length(end - begin, out);
    for (std::size_t i = begin; i < end; ++i) append_opaque(type.children[0], *array.children[0], i, out);
  } else {
    if (kind != fixed) append_length(values.bytes(row).size(), out);
    out.append(values.bytes(row));
  }
}

void keep_categories(ArrowType& type, const ArrowArray& array) {
  if (type.shape.kind != ArrowShape::dictionary) {
    for (std::size_t i = 0; i < type.children.size(); ++i) keep_categories(type.children[i], *array.children[i]);
    return;
  }
  if (array.dictionary->length > most_categories && (type.flags & ARROW_FLAG_DICTIONARY_ORDERED) == 0) return;
  Array<char> value;
  for (std::int64_t entry = 0; entry < array.dictionary->length; ++entry, value.clear()) {
    append_opaque(type.children[0], *array.dictionary, entry, value);
    type.categories.emplace_back(view_of(value));
  }
}

}  // namespace cleave::core
