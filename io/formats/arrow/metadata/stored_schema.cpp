#include "io/formats/arrow/metadata/stored_schema.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "io/formats/arrow/arrow_module.h"

namespace cleave::core {
namespace {

using Entries = StoredSchema::Entries;

constexpr std::array stored_schemas{&geoparquet_schema, &huggingface_schema, &pandas_schema, &spark_schema};

/// Runs `change` on one writer's schema. The text stays as it is unless the schema changes.
void edit(const StoredSchema& writer, Metadata& metadata, const std::function<void(Json&)>& change) try {
  const Json before = writer.read(metadata);
  Json after = before;
  if (!after.is_null()) change(after);
  if (after != before) metadata[writer.key] = after.dump();
  if (after.is_null()) metadata.erase(writer.key);
} catch (const Json::exception&) {
  metadata.erase(writer.key);
}

bool is_used(const Table& table, const std::string& column) {
  return table.options.columns.empty() ||
         std::ranges::any_of(table.options.named_columns, [&](const std::string& argument) {
           return match_column({&column, 1}, argument) || match_column(split_at(argument, ','), column);
         });
}

/// Most files of a table have nothing new to say.
bool repeats_file_before(const Table& table, const std::vector<FileHead>& heads, std::size_t i) {
  return i > 0 && heads[i].format_notes == heads[i - 1].format_notes && heads[i].schema == heads[i - 1].schema &&
         table.files[i].order == table.files[i - 1].order;
}

/// For each column, the entry of a file in which the column has the table's type.
Entries join_entries(const StoredSchema& writer, const Table& table, const std::vector<ArrowType>& columns,
                     const std::vector<FileHead>& heads) {
  Entries joined;
  std::map<std::string, std::pair<Json, std::string>> meanings;  // With the name of the first file that has one.
  for (std::size_t i = 0; i < heads.size(); ++i) {
    if (repeats_file_before(table, heads, i)) continue;
    const Json stored = writer.read(ColumnarNotes::of(heads[i].format_notes).metadata);
    const Entries entries = stored.is_null() ? Entries() : writer.entries_of(stored);
    const TableFile& file = table.files[i];
    for (std::uint32_t column = 0; column < columns.size() && !entries.empty(); ++column) {
      if (!file.has(column)) continue;
      const Field& own = heads[i].schema[file.field_of(column)];
      const auto entry = entries.find(own.name);
      if (entry == entries.end()) continue;
      const std::string& name = columns[column].name;
      if (const Json meaning = writer.meaning_of != nullptr ? writer.meaning_of(entry->second) : Json();
          !meaning.empty()) {
        const auto& [first, first_file] = meanings.try_emplace(name, meaning, file.input.name).first->second;
        if (meaning != first && is_used(table, name)) {
          fail(printable(first_file), " and ", printable(file.input.name), " differ in the ", writer.meaning,
               " of column ", quote(name), "; recode one of them, or leave the column out with ", option("columns"));
        }
      }
      if (!ArrowType::of(own).is_laid_out_like(columns[column])) continue;
      const auto [known, is_first] = joined.try_emplace(name, entry->second);
      if (!is_first && writer.generalise != nullptr) writer.generalise(known->second, entry->second);
    }
  }
  return joined;
}

}  // namespace

Json StoredSchema::read(const Metadata& metadata) const {
  const auto found = metadata.find(key);
  if (found == metadata.end()) return {};
  // Python writes NaN and Infinity, which JSON lacks. Depth is limited since copying a value recurses.
  constexpr int deepest = 500;
  std::string text;
  int depth = 0;
  bool in_string = false;
  for (std::string_view rest = found->second; !rest.empty() && depth <= deepest;) {
    std::size_t length = in_string && rest[0] == '\\' ? 2 : 1;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"})
      length = !in_string && rest.starts_with(word) ? word.size() : length;
    text += length > 2 ? "null" : rest.substr(0, length);
    in_string ^= rest[0] == '"';
    if (!in_string)
      depth += static_cast<int>(rest[0] == '[' || rest[0] == '{') - static_cast<int>(rest[0] == ']' || rest[0] == '}');
    rest.remove_prefix(std::min(length, rest.size()));
  }
  Json stored = Json::parse(text, nullptr, false);
  return stored.is_object() ? std::move(stored) : Json();
}

Metadata metadata_for(const Schema& columns, Metadata input) {
  for (const StoredSchema* writer : stored_schemas) {
    edit(*writer, input, [&](Json& stored) {
      Entries entries = writer->entries_of(stored);
      Entries kept;
      for (const Field& column : columns) {
        if (!column.descriptor.empty()) kept.insert(entries.extract(column.name));
      }
      writer->rewrite(stored, ArrowType::of(columns, {}).children, kept);
    });
  }
  return input;
}

void join_metadata(const Table& table, const std::vector<FileHead>& heads, Metadata& metadata) {
  for (std::size_t i = 0; i < heads.size(); ++i) {
    if (repeats_file_before(table, heads, i)) continue;
    for (const auto& [key, value] : ColumnarNotes::of(heads[i].format_notes).metadata) {
      if (std::ranges::count(stored_schemas, key, &StoredSchema::key) > 0) {
        metadata.try_emplace(key, value);
      } else if (metadata.contains(key) && metadata[key] != value && !key.starts_with("org.apache.spark.")) {
        metadata.erase(key);  // Spark's keys stay, since it tells the calendar by them.
      }
    }
  }
  const std::vector<ArrowType> columns = ArrowType::of(table.head.schema, {}).children;
  for (const StoredSchema* writer : stored_schemas) {
    edit(*writer, metadata,
         [&](Json& stored) { writer->rewrite(stored, columns, join_entries(*writer, table, columns, heads)); });
  }
}

}  // namespace cleave::core
