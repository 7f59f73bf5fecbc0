// Spark reads only the columns of the schema that it stored, and takes their types from there.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/metadata/stored_schema.h"

namespace cleave::core {
namespace {

StoredSchema::Entries fields_of(const Json& stored) {
  StoredSchema::Entries fields;
  for (const Json& field : stored.at("fields")) fields[field.at("name")] = field;
  return fields;
}

/// Spark's name for a type that cleave gives a new or a widened column, or null.
Json spark_type(const ArrowType& column) {
  static const std::map<std::string, std::string> names{
      {"b", "boolean"}, {"s", "short"},  {"i", "integer"}, {"l", "long"},      {"f", "float"},
      {"g", "double"},  {"u", "string"}, {"z", "binary"},  {"w:16", "binary"}, {"tdD", "date"}};
  const DataType type = column.data_type();
  if (column.format.starts_with("d:38,")) return cat("decimal(38,", type.scale, ")");
  if (type.kind == Type::timestamp && type.scale < 9) return type.zone.empty() ? "timestamp_ntz" : "timestamp";
  const auto found = names.find(column.value_type().format);
  return found == names.end() ? Json() : Json(found->second);
}

/// Without a stored schema Spark goes by the file's, and loses only what is its own, such as vectors and comments.
void rewrite_spark(Json& stored, const std::vector<ArrowType>& columns, const StoredSchema::Entries& kept) {
  Json& fields = stored["fields"] = Json::array();
  for (const ArrowType& column : columns) {
    const Json plain{{"name", ""}, {"type", spark_type(column)}, {"nullable", true}, {"metadata", Json::object()}};
    Json& field = fields.emplace_back(kept.contains(column.name) ? kept.at(column.name) : plain);
    field["name"] = column.name;
    if (column.is_nullable()) field["nullable"] = true;
    if (!field["type"].is_null()) continue;
    stored = nullptr;
    return;
  }
}

}  // namespace

const StoredSchema spark_schema{"org.apache.spark.sql.parquet.row.metadata", fields_of, rewrite_spark};

void note_spark_calendars(std::vector<FileHead>& heads) {
  std::optional<bool> first;
  for (FileHead& head : heads) {
    if (head.schema.empty()) continue;
    Metadata metadata = ColumnarNotes::of(head.format_notes).metadata;
    const std::string& version = metadata["org.apache.spark.version"];
    const bool is_julian = metadata.contains("org.apache.spark.legacyDateTime") || version.starts_with("2.");
    if (!first) first = is_julian;
    if (is_julian != first)
      head.notes.emplace_back("the calendar is not that of the first file, so Spark may shift times before 1900");
  }
}

}  // namespace cleave::core
