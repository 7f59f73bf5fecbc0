// pandas stores its index in columns that the metadata names or, if the index is a range, in the metadata alone. A
// range is true only of a whole file, so it is read as one more column.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/random.h"
#include "base/text.h"
#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/metadata/stored_schema.h"

namespace cleave::core {
namespace {

/// The field of an index that has no name, or the name of a column.
constexpr const char* generated_name = "__index_level_0__";

/// With the dtype `object`, pandas goes by the column's Arrow type.
Json make_entry(const Json& label, const std::string& field, const char* dtype = "object") {
  return {{"name", label}, {"field_name", field}, {"pandas_type", dtype}, {"numpy_type", dtype}, {"metadata", nullptr}};
}

bool is_special_range(const Json& level) {
  return level.is_object() && (!level.at("name").is_null() || level.at("start") != 0 || level.at("step") != 1);
}

StoredSchema::Entries columns_of(const Json& stored) {
  StoredSchema::Entries entries;
  for (const Json& entry : stored.at("columns")) entries[entry.value("field_name", entry.at("name"))] = entry;
  return entries;
}

void rewrite_pandas(Json& stored, const std::vector<ArrowType>& columns, const StoredSchema::Entries& kept) {
  const StoredSchema::Entries old = columns_of(stored);
  const std::size_t label_levels = stored.contains("column_indexes") ? stored["column_indexes"].size() : 0;
  Json& entries = stored["columns"] = Json::array();
  for (const ArrowType& column : columns) {
    const std::string& name = column.name;
    if (old.contains(name)) {
      entries.push_back(kept.contains(name) ? kept.at(name) : make_entry(old.at(name).at("name"), name));
      continue;
    }
    // The new column's label is a text, or a tuple of texts, so the labels can no longer be cast to numbers.
    std::string label = Json(name).dump();
    for (std::size_t level = 0; level < label_levels; ++level) {
      stored["column_indexes"][level].update({{"pandas_type", "unicode"}, {"numpy_type", "object"}});
      if (level > 0) label += ", ''";
    }
    entries.push_back(make_entry(label_levels > 1 ? cat("(", label, ")") : name, name));
  }
  std::erase_if(stored.at("index_columns").get_ref<Json::array_t&>(), [&](const Json& level) {
    return level.is_string() ? std::ranges::count(columns, level.get<std::string>(), &ArrowType::name) == 0
                             : is_special_range(level);
  });
}

/// NumPy's dtypes have no nulls, so Int64 wins over int64.
void generalise_pandas(Json& entry, const Json& other) {
  if (entry.at("numpy_type") != entry.at("pandas_type")) return;
  entry["numpy_type"] = other.at("numpy_type");
}

std::int64_t index_flags(const Json& label) {
  return ArrowType::index_flag | (label.is_null() ? ArrowType::unnamed_flag : 0);
}

/// Makes the head that of a file which stores the range as its last column.
void add_range_field(FileHead& head, const Json& label, std::int64_t start, std::int64_t step) {
  ArrowType type = ArrowType::of(Field{label.is_string() ? label.get<std::string>() : label.dump(), {Type::integer}});
  if (label.is_null() || match_column(head.names, type.name)) type.name = generated_name;
  while (match_column(head.names, type.name)) type.name += '_';
  type.flags |= index_flags(label);
  ColumnarNotes notes = ColumnarNotes::of(head.format_notes);
  if (Json stored = pandas_schema.read(notes.metadata); stored.contains("columns") && stored["columns"].is_array()) {
    stored["index_columns"] = {type.name};
    stored["columns"].push_back(make_entry(label, type.name, "int64"));
    notes.metadata[pandas_schema.key] = stored.dump();
  }
  head.names.push_back(type.name);
  head.schema.push_back(type.field());
  head.format_notes = notes.packed();
  ReaderNotes reader = ReaderNotes::of(head.reader_notes);
  reader.range = {start, step};
  head.reader_notes = reader.packed();
}

}  // namespace

const StoredSchema pandas_schema{"pandas", columns_of, rewrite_pandas, generalise_pandas};

void restore_pandas_index(FileHead& head, const std::function<std::uint64_t()>& count_rows) try {
  // The files of a table mostly have the same notes.
  thread_local std::pair<std::string, Json> last;
  if (last.first != head.format_notes)
    last = {head.format_notes, pandas_schema.read(ColumnarNotes::of(head.format_notes).metadata)};
  const Json& stored = last.second;
  if (stored.is_null() || head.schema.empty()) return;
  const Json& levels = stored.at("index_columns");
  for (Field& field : head.schema) {
    if (std::ranges::count(levels, Json(field.name)) == 0) continue;
    ArrowType type = ArrowType::of(field);
    type.flags |= index_flags(columns_of(stored)[field.name]["name"]);
    field = type.field();
  }
  if (levels.size() != 1 || !is_special_range(levels.at(0))) return;
  const Json& range = levels.at(0);
  const std::int64_t start = range.at("start");
  const std::int64_t step = range.at("step");
  if (step == 0) return;
  const SignedWide length =
      (SignedWide{range.at("stop").get<std::int64_t>()} - start + step - (step > 0 ? 1 : -1)) / step;
  // Like pandas, ignore a range that some program copied from a file of another length.
  if (std::max<SignedWide>(length, 0) == count_rows()) add_range_field(head, range.at("name"), start, step);
} catch (const Json::exception&) {
  head.notes.emplace_back("the pandas metadata is damaged, so its index is ignored");
}

void number_all_rows_or_none(std::vector<FileHead>& heads) {
  const auto numbered = std::ranges::find_if(heads, [](const FileHead& head) {
    return !head.schema.empty() && (ReaderNotes::of(head.reader_notes).range ||
                                    (head.names.back() == generated_name && is_row_number(head.schema.back())));
  });
  if (numbered == heads.end()) return;
  const Field field = numbered->schema.back();
  const Json label = is_row_number(field) ? Json() : Json(field.name);
  for (FileHead& head : heads) {
    std::vector<std::uint32_t> index;
    add_index_columns(head.schema, index);
    if (head.schema.empty() || !index.empty() || match_column(head.names, field.name)) continue;
    if (label.is_null() || head.groups.empty()) add_range_field(head, label, 0, 1);
  }
}

}  // namespace cleave::core
