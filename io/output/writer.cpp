#include "io/output/writer.h"

#include <algorithm>

#include "base/serialize.h"
#include "base/text.h"
#include "io/formats/arrow/columnar_writer.h"
#include "io/formats/csv/csv_records.h"
#include "io/text/splice.h"
#include "io/text/text_writer.h"

namespace cleave::core {
namespace {

Dialect usual_dialect(const FileFormat& format) { return {format.format == Format::tsv ? "\t" : ","}; }

}  // namespace

WritePlan WritePlan::of_columns(const FileFormat& format, Schema schema, std::string format_notes) {
  WritePlan plan{.format = format,
                 .schema = std::move(schema),
                 .dialect = usual_dialect(format),
                 .format_notes = std::move(format_notes)};
  if (!format.is_delimited()) return plan;
  Array<char> header;
  for (const Field& field : plan.schema) {
    if (!header.empty()) header.append(plan.dialect.separator);
    append_field(field.name, plan.dialect, header);
  }
  plan.header = cat(view_of(header), "\n");
  return plan;
}

WritePlan WritePlan::of_records(const Table& table, const FileFormat& format, bool usual,
                                const std::optional<std::string>& last_column) {
  const FileHead& head = table.head;
  WritePlan plan{
      .format = format, .copies_records = true, .dialect = head.dialect, .header = usual ? "" : head.preamble};
  if (format.is_delimited() && (usual || !head.header.empty())) {
    plan.header += cat(rewrite_header(table), last_column ? last_cell(table, "", *last_column) : "",
                       usual ? "\n" : head.dialect.line_end);
  }
  return plan;
}

bool WritePlan::is_usual(const Table& table, const FileFormat& format) {
  if (!format.is_delimited()) return !format.is_columnar() && format.format == table.format.format;
  return table.format.is_delimited() &&
         std::ranges::all_of(table.files, [usual = usual_dialect(format)](const TableFile& file) {
           return file.dialect.separator == usual.separator && file.dialect.quotes && !file.dialect.spaced;
         });
}

std::unique_ptr<FormatWriter> FormatWriter::make(const WritePlan& plan, std::size_t files) {
  return plan.format.is_columnar() ? make_columnar_writer(plan, files) : make_text_writer(plan, files);
}

CLEAVE_SERIALIZE(WritePlan, format, copies_records, schema, dialect, header, format_notes)

}  // namespace cleave::core
