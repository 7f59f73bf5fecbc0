#include "mrtask/user/chunk_rows.h"

#include "base/text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"

namespace cleave::core {
namespace {

[[noreturn]] void fail_on_type(const Field& field, std::string_view wanted) {
  fail("column ", quote(field.name), " is of type ", name_of(field.type.kind), ", and cannot be used as ", wanted);
}

}  // namespace

ChunkRows::ChunkRows(const Schema& schema, const Block& chunks, std::uint64_t first_row)
    : schema_(schema), chunks_(chunks), first_row_(first_row) {}

std::size_t ChunkRows::size() const { return rows_of(chunks_.front()); }

ChunkRows::Decoded& ChunkRows::decoded(std::string_view column) const {
  if (const auto found = decoded_.find(column); found != decoded_.end()) return found->second;
  const auto exact = std::ranges::find(schema_, column, &Field::name);
  const std::size_t index = exact != schema_.end() ? exact - schema_.begin() : find_column(names_of(schema_), column);
  return decoded_.emplace(column, Decoded{&schema_[index], decode(chunks_[index])}).first->second;
}

std::span<const double> ChunkRows::floats(std::string_view column) const {
  auto& [field, values] = decoded(column);
  if (!field->type.is_number() && field->type.kind != Type::boolean) fail_on_type(*field, "floats");
  if (values.floats.empty()) values.floats = as_doubles(field->type, values);
  return values.floats;
}

std::span<const std::int64_t> ChunkRows::integers(std::string_view column) const {
  const auto& [field, values] = decoded(column);
  if (values.storage != Storage::integers) fail_on_type(*field, "integers");
  return values.integers;
}

std::span<const std::string_view> ChunkRows::texts(std::string_view column) const {
  const auto& [field, values] = decoded(column);
  if (values.storage != Storage::bytes || field->type.kind == Type::decimal) fail_on_type(*field, "texts");
  return values.texts;
}

std::span<const std::uint8_t> ChunkRows::nulls(std::string_view column) const {
  Values& values = decoded(column).values;
  values.nulls.resize(size(), 0);
  return values.nulls;
}

ColumnBuilders::ColumnBuilders(const Schema& schema) : schema_(schema), builders_(schema.size()) {
  for (std::size_t i = 0; i < schema.size(); ++i) builders_[i].values.storage = schema[i].type.storage();
}

ColumnBuilders::Builder& ColumnBuilders::grow(std::size_t column, std::optional<Storage> storage) {
  if (column >= builders_.size()) fail("the task has no output column ", column);
  Builder& builder = builders_[column];
  constexpr std::array storage_names{"integers", "floats", "texts"};
  if (storage && storage != builder.values.storage)
    fail_on_type(schema_[column], storage_names[static_cast<std::size_t>(*storage)]);
  builder.values.resize(builder.values.size() + 1);
  return builder;
}

void ColumnBuilders::add_float(std::size_t column, double value) {
  Values& values = grow(column, Storage::floats).values;
  values.floats.back() = value;
  if (std::isnan(value)) values.set_null(values.size() - 1);
}

void ColumnBuilders::add_integer(std::size_t column, std::int64_t value) {
  Values& values = grow(column, Storage::integers).values;
  values.integers.back() = schema_[column].type.kind == Type::boolean && value != 0 ? 1 : value;
}

void ColumnBuilders::add_text(std::size_t column, std::string_view value) {
  Builder& builder = grow(column, Storage::bytes);
  if (schema_[column].type.kind == Type::text && !is_utf8(value)) fail("the text ", quote(value), " is not UTF-8");
  builder.text.append(value);
  builder.text_ends.push_back(builder.text.size());
}

void ColumnBuilders::add_null(std::size_t column) {
  Builder& builder = grow(column, std::nullopt);
  builder.values.set_null(builder.values.size() - 1);
  if (builder.values.storage == Storage::bytes) builder.text_ends.push_back(builder.text.size());
}

Block ColumnBuilders::finish(std::size_t rows) {
  Block chunks;
  for (auto& [values, text, ends] : builders_) {
    if (values.size() != rows) {
      fail("the task gave column ", quote(schema_[chunks.size()].name), " ", count_of(values.size(), "value"), " for ",
           count_of(rows, "row"));
    }
    text.reserve(1);
    for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++])
      values.texts[row] = {&text[begin], ends[row] - begin};
    chunks.push_back(encode(values));
  }
  return chunks;
}

}  // namespace cleave::core
