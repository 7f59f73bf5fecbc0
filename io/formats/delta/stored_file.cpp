#include "io/formats/delta/stored_file.h"

#include "base/text.h"
#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "io/formats/delta/conversion.h"
#include "io/formats/delta/schema.h"

namespace cleave::core {
namespace {

/// What is read of a checkpoint. Its `remove` actions only tell VACUUM what to delete.
constexpr const char* checkpoint_schema = R"({"type": "struct", "fields": [
  {"name": "protocol", "type": {"type": "struct", "fields": [
    {"name": "minReaderVersion", "type": "long"},
    {"name": "readerFeatures", "type": {"type": "array", "elementType": "string"}}]}},
  {"name": "metaData", "type": {"type": "struct", "fields": [
    {"name": "schemaString", "type": "string"},
    {"name": "partitionColumns", "type": {"type": "array", "elementType": "string"}},
    {"name": "configuration", "type": {"type": "map", "keyType": "string", "valueType": "string"}}]}},
  {"name": "add", "type": {"type": "struct", "fields": [
    {"name": "path", "type": "string"},
    {"name": "partitionValues", "type": {"type": "map", "keyType": "string", "valueType": "string"}},
    {"name": "size", "type": "long"},
    {"name": "modificationTime", "type": "long"},
    {"name": "deletionVector", "type": {"type": "struct", "fields": [
      {"name": "storageType", "type": "string"},
      {"name": "pathOrInlineDv", "type": "string"},
      {"name": "offset", "type": "long"},
      {"name": "sizeInBytes", "type": "long"},
      {"name": "cardinality", "type": "long"}]}}]}},
  {"name": "sidecar", "type": {"type": "struct", "fields": [{"name": "path", "type": "string"}]}}]})";

Conversion conversion_of(const Input& file, const ArrowType& stored, const ArrowType& action) try {
  return {stored, action, false};
} catch (const Error& error) {
  fail(printable(file.name), " is no checkpoint: in its column ", quote(action.name), ", ", error.what());
}

}  // namespace

Table table_of_stored(const TableFormat& parquet, const Schema& fields) {
  Table table;
  table.format = {&parquet};
  table.head.names = names_of(fields);
  table.head.schema = fields;
  table.origins.resize(fields.size(), ColumnOrigin::file);
  table.forced_types.resize(fields.size());
  return table;
}

ParsedPiece read_stored_fields(const Work& work, const Schema& fields, TableFile file, std::uint64_t group,
                               std::span<const std::uint32_t> wanted) {
  Table table = table_of_stored(*file.input.format.format, fields);
  table.files.push_back(std::move(file));
  std::vector<ColumnRead> reads;
  for (const std::uint32_t field : wanted) reads.push_back({.column = field});
  return table.format->read_columns(work, table, {0, group, group + 1, true}, reads);
}

void read_checkpoint(const Work& work, const Input& file, const std::function<void(std::string_view)>& visit) {
  const FileHead head = file.format->read_head(InputBytes(work, file), {}, nullptr);
  const ArrowType stored = ArrowType::of(head.schema, {});
  const ArrowType actions = parse_delta_schema(checkpoint_schema, ColumnMapping::none);
  for (const ArrowType& action : actions.children) {
    const auto field = find_member(stored, action.name, false);
    if (!field) continue;
    const Conversion conversion = conversion_of(file, stored.children[*field], action);
    for (const RowGroup& group : head.groups) {
      work.throw_if_cancelled();
      TableFile own;
      own.input = file;
      own.fields = static_cast<std::uint32_t>(head.schema.size());
      own.groups = {group};
      own.reader_notes = head.reader_notes;
      const ParsedPiece piece = read_stored_fields(work, head.schema, std::move(own), 0, {&*field, 1});
      const Buffer chunk = opaque_as_text(action.field(), conversion.apply(piece.chunks.front()));
      const Values texts = decode(chunk);
      for (std::size_t row = 0; row < texts.size(); ++row) {
        if (!texts.is_null(row)) visit(cat("{\"", action.name, "\":", texts.texts[row], "}"));
      }
    }
  }
}

}  // namespace cleave::core
