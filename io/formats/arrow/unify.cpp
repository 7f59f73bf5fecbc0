// Makes one table of files that differ in types and metadata.

#include <algorithm>

#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/columnar.h"
#include "io/formats/arrow/metadata/stored_schema.h"
#include "io/table/column_types.h"

namespace cleave::core {
namespace {

using Int96 = ReaderNotes::Int96;

Int96 unit_of(const FileHead& head) { return ReaderNotes::of(head.reader_notes).int96; }

void use_microseconds(ArrowType& type) {
  if (type.format == "tsn:") type.format = "tsu:";
  std::ranges::for_each(type.children, use_microseconds);
}

}  // namespace

void align_columnar_heads(std::vector<FileHead>& heads) {
  const bool has_far_times = std::ranges::count(heads, Int96::microseconds, unit_of) > 0;
  for (FileHead& head : heads) {
    if (!has_far_times || unit_of(head) != Int96::either) continue;
    ReaderNotes reader = ReaderNotes::of(head.reader_notes);
    reader.int96 = Int96::microseconds;
    head.reader_notes = reader.packed();
    for (Field& field : head.schema) {
      ArrowType type = ArrowType::of(field);
      use_microseconds(type);
      field = type.field();
    }
  }
  number_all_rows_or_none(heads);
  note_spark_calendars(heads);
}

void unify_types(Table& table, const std::vector<FileHead>& heads) {
  unify_column_types(table, heads);
  ColumnarNotes notes = ColumnarNotes::of(table.head.format_notes);
  notes.has_int96 = std::ranges::count(heads, Int96::none, unit_of) < std::ssize(heads);
  if (heads.size() > 1) join_metadata(table, heads, notes.metadata);
  table.head.format_notes = notes.packed();
}

}  // namespace cleave::core
