#pragma once

// Some writers store a schema of their own, as JSON, in a file's metadata. Their readers trust it over the file's
// real schema, so it is rewritten for every table that differs from the file.

#include "base/json.h"
#include "frame/arrow/arrow_type.h"
#include "io/table/table.h"

namespace cleave::core {

/// One writer's schema. Its functions may throw Json::exception, and the schema is then left out as damaged.
struct StoredSchema {
  /// What it says about each column, by the column's name.
  using Entries = std::map<std::string, Json>;

  const char* key;
  Entries (*entries_of)(const Json& stored);
  /// Makes `stored` describe the columns, or else null. `kept` has the entries that are still true.
  void (*rewrite)(Json& stored, const std::vector<ArrowType>& columns, const Entries& kept);
  /// Makes an entry also true of another file, whose column has the same type.
  void (*generalise)(Json& entry, const Json& other) = nullptr;
  /// What the column's values stand for, if the entry says so. Files must agree on it; `meaning` names it for users.
  Json (*meaning_of)(const Json& entry) = nullptr;
  const char* meaning = nullptr;

  /// Null if the metadata lacks it, or has no JSON there.
  Json read(const Metadata& metadata) const;
};

extern const StoredSchema geoparquet_schema, huggingface_schema, pandas_schema, spark_schema;

/// The metadata for a file of these columns. A column without a descriptor is new or has a new type.
Metadata metadata_for(const Schema& columns, Metadata input);

/// Makes the first file's `metadata` describe all files. Throws where a column means different things in two of them.
void join_metadata(const Table& table, const std::vector<FileHead>& heads, Metadata& metadata);

/// Flags the fields of pandas' index, and adds one for a range, unless that is the default: 0, 1, 2 and so on, with no
/// name.
void restore_pandas_index(FileHead& head, const std::function<std::uint64_t()>& count_rows);

/// If some file has an unnamed index of integers, the default range of the others becomes a column too.
/// A file without rows also takes a named range from the others.
void number_all_rows_or_none(std::vector<FileHead>& heads);

/// Adds a note to the files whose old dates Spark counted in another calendar than those of the first file.
void note_spark_calendars(std::vector<FileHead>& heads);

}  // namespace cleave::core
