#include "split/extend/fingerprints.h"

#include "base/hash.h"
#include "base/random.h"
#include "frame/arrow/members.h"
#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "io/table/open_table.h"
#include "io/table/scan.h"
#include "io/text/json_record.h"
#include "io/text/json_tape.h"
#include "split/keys/key_text.h"
#include "split/keys/keys.h"

namespace cleave::core {
namespace {

/// Nested values are compared as their JSON, and bytes as text.
DataType compared_type(const DataType& type) {
  return type.kind == Type::opaque || type.kind == Type::binary ? DataType{} : type;
}

Buffer compared_chunk(const Field& field, Buffer chunk, bool by_text) {
  if (field.type.kind == Type::opaque) chunk = opaque_as_text(field, chunk);
  if (by_text) chunk = as_comparable(compared_type(field.type), chunk);
  // A text file gives a decimal back as a float.
  return by_text && field.type.kind == Type::decimal ? as_comparable({}, chunk) : chunk;
}

/// Whether JSON text on one side, or a struct that has gained members, may stand for the same values as the other side.
bool nests_differently(const Field& own, const Field& other) {
  const ArrowType own_type = ArrowType::of(own);
  const ArrowType other_type = ArrowType::of(other);
  if (compared_type(own.type) != DataType{} || compared_type(other.type) != DataType{}) return false;
  if (is_json_text(own_type) != is_json_text(other_type)) return true;
  return (is_nested(own) || is_nested(other)) && !own_type.is_laid_out_like(other_type);
}

/// Replaces each text that is a JSON object or list by the hash of its meaning.
Buffer meanings_of(const Buffer& chunk, bool is_json) {
  Values values = decode(chunk);
  Array<std::array<std::uint64_t, 2>> hashes(values.size());
  JsonCells cells;
  JsonTape tape;
  for (std::size_t row = 0; row < values.size(); ++row) {
    std::string_view& text = values.texts[row];
    if (is_json && text.size() > 1 && text[0] == '"') text = cells.cell_of(text).value_or(text);
    const JsonToken* value = text.starts_with('{') || text.starts_with('[') ? tape.parse(text) : nullptr;
    if (value == nullptr) continue;
    hashes[row] = json_meaning_hash(*value);
    text = {reinterpret_cast<const char*>(&hashes[row]), sizeof hashes[row]};
  }
  return encode(values);
}

Array<RowFingerprint> fingerprints_of_records(const Buffer& chunk) {
  const Values records = decode(chunk);
  Array<RowFingerprint> prints(records.size());
  for (std::size_t row = 0; row < prints.size(); ++row) {
    std::string_view record = records.texts[row];
    while (record.ends_with('\n') || record.ends_with('\r')) record.remove_suffix(1);
    const auto [high, low] = wide_hash_bytes(record);
    prints[row] = {high, low};
  }
  return prints;
}

Array<RowFingerprint> fingerprints_of_values(const Values& values, std::uint64_t salt) {
  const std::uint64_t other_salt = mix(salt);
  const bool is_text = values.storage == Storage::bytes;
  Array<RowFingerprint> prints(values.size(), {});
  for (std::size_t i = 0; i < prints.size(); ++i) {
    if (is_missing(values, i) || (is_text && values.texts[i].empty())) continue;
    const std::uint64_t number = is_text ? 0 : ordinal_at({}, values, i);
    const auto [high, low] = is_text ? wide_hash_bytes(values.texts[i]) : std::array{number, number};
    prints[i] = {mix(high ^ salt), mix(low + other_salt)};
  }
  return prints;
}

}  // namespace

RowFingerprinter RowFingerprinter::against(const Schema& own, const Schema& other) {
  std::map<std::string_view, const Field*> others;
  for (const Field& field : other) others[field.name] = &field;
  RowFingerprinter printer{own};
  for (const Field& field : own) {
    const Field* twin = others[field.name];
    const bool differs = twin != nullptr && !compare_directly(compared_type(field.type), compared_type(twin->type));
    printer.by_meaning.push_back(twin != nullptr && nests_differently(field, *twin) ? 1 : 0);
    printer.by_text.push_back(differs ? 1 : 0);
  }
  return printer;
}

Array<RowFingerprint> RowFingerprinter::of(const Block& chunks) const {
  if (schema.empty()) return fingerprints_of_records(chunks.front());
  CLEAVE_ASSERT(chunks.size() == schema.size());
  Array<RowFingerprint> prints(rows_of(chunks.front()), {});
  for (std::size_t column = 0; column < schema.size(); ++column) {
    Buffer chunk = compared_chunk(schema[column], chunks[column], by_text[column] != 0);
    if (by_meaning[column] != 0) chunk = meanings_of(chunk, is_json_text(ArrowType::of(schema[column])));
    const auto [values, choices] = factor(chunk);
    const Array<RowFingerprint> own = fingerprints_of_values(values, hash_bytes(schema[column].name));
    for (std::size_t row = 0; row < prints.size(); ++row) prints[row].add(own[choices.empty() ? row : choices[row]]);
  }
  // Otherwise two rows could trade a value, and their sum would not show it.
  for (RowFingerprint& print : prints) print = {draw(print.high, 0), draw(print.low, 1)};
  return prints;
}

TypedRows TypedRows::of(Job& job, const RowSource& rows, std::span<const std::uint32_t> columns, bool may_store) {
  CLEAVE_ASSERT(!columns.empty());
  if (!rows.table) {
    const KeyFrame chosen{rows.frame, {columns.begin(), columns.end()}};
    return {{.frame = rows.frame, .columns = chosen.columns}, chosen.schema()};
  }
  Table table = *rows.table;
  require_columns(table, columns);
  const auto typed = std::ranges::count_if(columns, [&](std::uint32_t column) { return table.is_typed(column); });
  const bool stores = may_store && typed == 0;
  Scanned scanned;
  for (const std::uint32_t column : columns) scanned.reads.push_back({.column = column, .kept = stores});
  if (typed < std::ssize(columns))
    job.quietly([&] { scanned = scan_table(job, table, scanned.reads, Keep::while_room); });
  const Schema schema = schema_of(table, scanned.reads);
  if (stores) return {RowSource::of_frame(std::move(scanned.frame)), schema, true};
  for (ColumnRead& read : scanned.reads) read.kept = true;
  return {{.frame = rows.frame, .table = std::move(table), .reads = std::move(scanned.reads)}, schema};
}

}  // namespace cleave::core
