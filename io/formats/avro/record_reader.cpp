#include "io/formats/avro/record_reader.h"

#include "base/text.h"
#include "frame/chunk_format.h"
#include "frame/widen.h"
#include "io/formats/avro/arrow_types.h"
#include "io/formats/avro/limits.h"
#include "io/formats/avro/skip.h"

namespace cleave::core::avro {
namespace {

/// Whether each text is valid by itself. A dictionary has few bytes to check.
bool has_only_utf8(const Buffer& chunk) {
  const ChunkView view(chunk);
  for (std::size_t i = 0; i < view.header.texts; ++i) {
    if (!view.text(i).empty() && (view.text(i)[0] & 0xC0) == 0x80) return false;
  }
  return is_utf8({view.text_bytes, view.header.text_bytes});
}

Buffer enum_chunk(const AvroType& type, const Values& indices) {
  Block padded;
  Factors factors{{Storage::bytes}, Array<std::uint32_t>(indices.size())};
  factors.values.resize(type.symbols.size() + 1);
  for (std::size_t i = 0; i < type.symbols.size(); ++i)
    factors.values.texts[i] = padded.emplace_back(Buffer::copy_of(type.symbols[i])).view();
  factors.values.set_null(type.symbols.size());
  for (std::size_t row = 0; row < indices.size(); ++row)
    factors.choices[row] = indices.is_null(row) ? type.symbols.size() : indices.integers[row];
  return type.symbols.size() < indices.size() ? encode(factors) : encode(factors.values.gather(factors.choices));
}

Buffer null_chunk(Storage storage, std::size_t rows) {
  Values null{storage};
  null.resize(1);
  null.set_null(0);
  return take(encode(null), Array<std::uint32_t>(rows, 0));
}

}  // namespace

RecordReader::RecordReader(const AvroSchema& schema, std::span<const std::uint32_t> wanted, std::uint64_t rows,
                           std::uint64_t bytes)
    : schema_(schema), opaque_(bytes), rows_(rows) {
  check_count(schema, rows, bytes);
  for (const std::uint32_t column : wanted) columns_[column];
  for (std::uint32_t column = 0; column < schema.columns().size(); ++column) {
    const AvroType& type = *schema.columns()[column].type;
    const auto found = columns_.find(column);
    const bool is_always_null = type.kind == Kind::null || (type.kind == Kind::choice && type.value_branches == 0);
    add_step(type, found == columns_.end() || is_always_null ? nullptr : &found->second);
  }
}

void RecordReader::check_count(const AvroSchema& schema, std::uint64_t rows, std::uint64_t bytes) {
  const std::uint64_t least = schema.root().least_bytes;
  if (least == 0 && rows > most_empty_values)
    throw Damage{
        cat("it claims more than ", with_commas(most_empty_values), " records that take no bytes, which is the limit")};
  if (least > 0 && rows > bytes / least)
    throw Damage{cat("it claims ", count_of(rows, "record"), " in ", count_of(bytes, "byte"))};
}

RecordReader::Action RecordReader::reading_action(const AvroType& type) {
  const bool is_converted = type.logical == Logical::decimal || type.logical == Logical::time ||
                            type.logical == Logical::duration || type.logical == Logical::uuid;
  if (is_converted) return Action::read_other;
  switch (type.kind) {
    case Kind::int64: return Action::read_long;
    case Kind::int32: return Action::read_int;
    case Kind::float64: return Action::read_double;
    case Kind::float32: return Action::read_float;
    case Kind::boolean: return Action::read_boolean;
    case Kind::bytes:
    case Kind::string: return Action::read_bytes;
    case Kind::fixed: return Action::read_fixed;
    case Kind::enumeration: return Action::read_enum;
    default: return Action::read_other;
  }
}

void RecordReader::add_step(const AvroType& declared, Values* values) {
  if (values == nullptr && declared.width == 0) return;
  Step step{.type = &declared.without_null(), .values = values};
  if (step.type != &declared) {
    const auto index = std::ranges::find(declared.children, step.type) - declared.children.begin();
    step.choice = &declared;
    step.value_index = index < 64 ? static_cast<int>(2 * index) : -1;
    step.null_index = declared.children.size() == 2 ? 2 - step.value_index : -1;
  }
  const Kind kind = step.type->kind;
  step.width = step.type->width.value_or(0);
  if (values != nullptr) {
    if (declared.width == 0) opaque_.count_empty_values(rows_);
    step.action = reading_action(*step.type);
    if (step.action == Action::read_double || step.action == Action::read_float) values->storage = Storage::floats;
    if (step.action == Action::read_bytes || step.action == Action::read_fixed) values->storage = Storage::bytes;
    values->resize(rows_);
  } else if (step.type->width) {
    step.action = Action::skip_fixed;
  } else if (kind == Kind::int32 || kind == Kind::int64) {
    step.action = Action::skip_number;
  } else if (kind == Kind::bytes || kind == Kind::string) {
    step.action = Action::skip_bytes;
  }
  steps_.push_back(step);
}

[[gnu::always_inline]] inline void RecordReader::read_record(std::span<const Step> steps, Cursor& cursor,
                                                             std::size_t row) {
  for (const Step& step : steps) {
    cursor.check();
    if (step.choice != nullptr) {
      const int index = static_cast<unsigned char>(*cursor.at++);
      bool is_null = index != step.value_index;
      if (is_null && index != step.null_index) [[unlikely]] {
        --cursor.at;
        std::tie(cursor.at, is_null) = read_rare_index(step, cursor);
      }
      if (is_null && step.values != nullptr) step.values->set_null(row);
      if (is_null) continue;
    }
    switch (step.action) {
      case Action::skip_number: cursor.skip_number(); break;
      case Action::skip_fixed: cursor.take(step.width); break;
      case Action::skip_bytes: cursor.bytes(); break;
      case Action::read_long: step.values->integers[row] = cursor.number(); break;
      case Action::read_int: {
        const std::int64_t number = cursor.number();
        cursor.check();
        step.values->integers[row] = std::in_range<std::int32_t>(number) ? number : checked_int(number);
        break;
      }
      case Action::read_double: step.values->floats[row] = load_unaligned<double>(cursor.take(8).data()); break;
      case Action::read_float: step.values->floats[row] = load_unaligned<float>(cursor.take(4).data()); break;
      case Action::read_boolean: step.values->integers[row] = checked_boolean(cursor.take(1)[0]) ? 1 : 0; break;
      case Action::read_bytes: step.values->texts[row] = cursor.bytes(); break;
      case Action::read_fixed: step.values->texts[row] = cursor.take(step.width); break;
      default: cursor.at = do_rare_step(step, cursor, row);
    }
  }
  cursor.check();
}

void RecordReader::read(std::string_view block, std::uint64_t rows, std::uint32_t* ends) {
  CLEAVE_ASSERT(rows <= rows_ - row_);
  const std::span<const Step> steps = steps_;
  const std::uint32_t start = ends != nullptr ? ends[-1] : 0;
  Cursor cursor(block);
  for (std::size_t row = row_, last = row + rows; row < last; ++row) {
    read_record(steps, cursor, row);
    if (ends != nullptr) *ends++ = start + static_cast<std::uint32_t>(cursor.at - block.data());
  }
  if (cursor.at != cursor.end) fail_surplus(rows);
  row_ += rows;
}

std::pair<std::uint64_t, std::size_t> RecordReader::count_whole_records(std::string_view bytes, std::uint64_t most) {
  CLEAVE_ASSERT(columns_.empty());
  const std::span<const Step> steps = steps_;
  std::uint64_t count = 0;
  std::size_t size = 0;
  try {
    for (Cursor cursor(bytes); count < most; ++count) {
      read_record(steps, cursor, 0);
      size = cursor.at - bytes.data();
    }
  } catch (const Damage& damage) {
    if (!damage.is_cut_short) throw;
  }
  return {count, size};
}

std::pair<const char*, bool> RecordReader::read_rare_index(const Step& step, Cursor cursor) {
  const bool is_null = step.choice->children[read_branch(*step.choice, cursor)] != step.type;
  return {cursor.at, is_null};
}

const char* RecordReader::do_rare_step(const Step& step, Cursor cursor, std::size_t row) {
  if (step.action == Action::skip_other) {
    skip_value(*step.type, cursor);
  } else if (step.action == Action::read_enum) {
    step.values->integers[row] = static_cast<std::int64_t>(read_symbol(*step.type, cursor));
  } else {
    const std::size_t start = opaque_.bytes().size();
    opaque_.decode(*step.type, cursor);
    if (opaque_.bytes()[start] == 0) {
      step.values->set_null(row);
    } else {
      step.values->integers[row] = static_cast<std::int64_t>(start << 32 | opaque_.bytes().size());
    }
  }
  return cursor.at;
}

Values RecordReader::opaque_values(const Values& places, const ArrowType& type) const {
  // A column of a plain type holds its values without the mark and the length that opaque ones start with.
  const std::size_t prefix = type.data_type().kind == Type::opaque ? 0 : type.shape.kind == ArrowShape::bytes ? 5 : 1;
  Values values{Storage::bytes};
  values.resize(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const auto place = static_cast<std::uint64_t>(places.integers[row]);
    const std::size_t start = (place >> 32) + prefix;
    if (places.is_null(row)) {
      values.set_null(row);
    } else {
      values.texts[row] = {opaque_.bytes().data() + start, (place & UINT32_MAX) - start};
    }
  }
  return values;
}

Buffer RecordReader::chunk_of(std::uint32_t column, const Field& as) {
  CLEAVE_ASSERT(row_ == rows_ && columns_.contains(column));
  const AvroField& field = schema_.columns()[column];
  const ArrowType arrow = column_type_of(field);
  if (arrow.shape.kind == ArrowShape::null || rows_ == 0) return null_chunk(as.type.storage(), rows_);
  const AvroType& type = field.type->without_null();
  const Action action = reading_action(type);
  Values values = std::move(columns_.extract(column).mapped());
  if (action == Action::read_enum) return enum_chunk(type, values);
  if (action == Action::read_other) values = opaque_values(values, arrow);
  Array<char> wider_bytes;
  Buffer chunk = encode(widen(std::move(values), arrow.data_type(), as, wider_bytes));
  if (as.type.kind == Type::text && !has_only_utf8(chunk))
    fail("a string of column ", quote(field.column), " is not UTF-8");
  return chunk;
}

}  // namespace cleave::core::avro
