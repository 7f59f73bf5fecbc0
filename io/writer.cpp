#include "io/writer.h"

#include "base/serialize.h"
#include "base/text.h"
#include "io/csv/csv_records.h"
#include "io/text/text_writer.h"

namespace cleave::core {
namespace {

Dialect usual_dialect(const FileFormat& format) { return {format.format == Format::tsv ? "\t" : ","}; }

}  // namespace

WritePlan WritePlan::of_columns(const FileFormat& format, Schema schema) {
  WritePlan plan{.format = format, .schema = std::move(schema), .dialect = usual_dialect(format)};
  Array<char> header;
  for (const Field& field : plan.schema) {
    if (!header.empty()) header.append(plan.dialect.separator);
    append_field(field.name, plan.dialect, header);
  }
  plan.header = cat(view_of(header), "\n");
  return plan;
}

WritePlan WritePlan::of_records(const Table& table, const FileFormat& format, bool usual) {
  const FileHead& head = table.head;
  WritePlan plan{.format = format, .copies_records = true, .dialect = head.dialect};
  if (usual) {
    plan.header = rewrite_header(table) + "\n";
  } else {
    plan.header = head.preamble + (head.header.empty() ? "" : rewrite_header(table) + head.dialect.line_end);
  }
  return plan;
}

bool WritePlan::is_usual(const Table& table, const FileFormat& format) {
  return format.is_delimited() && table.format.is_delimited() &&
         std::ranges::all_of(table.files, [usual = usual_dialect(format)](const TableFile& file) {
           return file.dialect.separator == usual.separator && file.dialect.quotes && !file.dialect.spaced;
         });
}

std::unique_ptr<FormatWriter> FormatWriter::make(const WritePlan& plan, std::size_t files) {
  return make_text_writer(plan, files);
}

CLEAVE_SERIALIZE(WritePlan, format, copies_records, schema, dialect, header)

}  // namespace cleave::core
