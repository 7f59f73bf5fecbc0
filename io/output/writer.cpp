#include "io/output/writer.h"

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {

WritePlan WritePlan::of_columns(const FileFormat& format, Schema schema, std::string format_notes) {
  WritePlan plan{.format = format, .schema = std::move(schema), .format_notes = std::move(format_notes)};
  format->complete(plan);
  return plan;
}

WritePlan WritePlan::of_records(const Table& table, const FileFormat& format, bool usual,
                                const std::optional<std::string>& last_column) {
  CLEAVE_ASSERT(format->copier() != nullptr && format->family == table.format->family);
  return {.format = format,
          .copies_records = true,
          .dialect = table.head.dialect,
          .header = format->copier()->header_of(table, usual, last_column),
          .format_notes = table.head.format_notes,
          .names_columns = usual || !table.head.header.empty()};
}

bool can_copy_records(const Table& table, const std::optional<FileFormat>& to, bool adds_column) {
  const RecordCopier* copier = to.value_or(table.format)->copier();
  const auto is_member = [&table](std::uint32_t column) { return table.member(column) != nullptr; };
  if (std::ranges::any_of(table.selected, is_member)) return false;
  return copier != nullptr && (!to || copier->is_usual(table)) && copier->can_copy(table, adds_column);
}

std::string part_extension(const Table* table, const std::optional<FileFormat>& to) {
  if (table != nullptr && to.value_or(table->format)->is_tree()) return {};
  if (to || table == nullptr) return to.value_or(FileFormat{}).name();
  if (table->format->written_as != nullptr) return std::string(table->format->written_as->name);
  if (table->files.front().input.origin) return table->format.name();
  // A name such as /dev/fd/63 or data.csv does not always tell what the file holds.
  const std::string own = extension_of(table->leading_label);
  const auto named = FileFormat::of_path("_." + own);
  const bool fits = !own.empty() && lower(own) != table->format->read_only_extension &&
                    compression_of_path("_." + own) == table->format.compression &&
                    (!named || named->format->family == table->format->family);
  return fits ? own : table->format.name();
}

CLEAVE_SERIALIZE(WritePlan, format, copies_records, schema, dialect, header, format_notes, names_columns,
                 stored_columns)

}  // namespace cleave::core
