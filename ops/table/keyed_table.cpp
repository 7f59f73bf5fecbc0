#include "ops/table/keyed_table.h"

#include "base/text.h"
#include "frame/arrow/arrow_type.h"
#include "io/table/input_checksum.h"
#include "io/table/open_table.h"

namespace cleave::core {
namespace {

std::uint64_t piece_size(const Table& table, const WriteTarget& target, bool for_shuffle) {
  // A shuffle keeps a fragment for each chunk and segment, so chunks grow with the input.
  if (for_shuffle) return std::clamp(bytes_of(table) / 1024, frame_chunk_size, 16 * frame_chunk_size);
  return target.format->piece_size;
}

/// Copied records keep the names that they have.
std::vector<std::string> names_to_encode(OpenTable& open, bool copies, const std::optional<std::string>& new_column) {
  const std::vector<std::string> all = open.names();
  std::vector<std::string> names;
  for (const std::uint32_t column : open.selected()) {
    if (!copies) names.push_back(all[column]);
  }
  if (new_column) names.push_back(*new_column);
  return names;
}

void warn_of_idle_writing_options(const Table& table, Observer& observer) {
  for (const FormatOption& own : table.format->own_options) {
    if (own.is_for_writing && table.options.format_option(own.name) != nullptr)
      observer.warn(option(own.name) + " has no effect on the format that is written");
  }
}

}  // namespace

WriteTarget WriteTarget::choose(Job& job, OpenTable& open, const std::optional<FileFormat>& to, bool retypes,
                                const std::optional<std::string>& new_column) {
  Table* table = open.rows.table ? &*open.rows.table : nullptr;
  FileFormat format = to.value_or(table != nullptr ? table->format : FileFormat{});
  if (format->written_as != nullptr) format = {format->written_as};
  const bool copies = table != nullptr && !retypes && can_copy_records(*table, to, new_column.has_value());
  format->check_can_write(copies && !new_column && table->options.columns.empty());
  if (table != nullptr && !format->is_typed && table->options.format_option("nested") != nullptr) {
    job.observer().warn(cat(flag("nested"), " has no effect on ", format->name, " output; see ", option("to")));
    table->nested_fields.emplace();
  }
  if (table != nullptr && (!copies || new_column)) find_all_columns(job, *table);
  if (format->is_typed)
    add_index_columns(table != nullptr ? table->head.schema : open.rows.frame.schema, open.selected());
  if (new_column) refuse_taken_name(open, *new_column);
  if (table != nullptr && format.format != table->format.format) warn_of_idle_writing_options(*table, job.observer());
  const std::string warning = format->warning_about_names(names_to_encode(open, copies, new_column));
  if (!warning.empty()) job.observer().warn(warning);
  return {format, part_extension(table, to), copies, to.has_value(), new_column};
}

KeyedTable KeyedTable::scan(Job& job, OpenTable table, const std::vector<KeyColumn>& columns, WriteTarget target,
                            bool for_shuffle, bool streams_keys) {
  RowSource& rows = table.rows;
  if (!rows.table) return {rows, Keys::of_frame(rows.frame), std::move(target), {}, rows.frame.schema};
  Table& files = *rows.table;
  cut_into_pieces(job, files, piece_size(files, target, for_shuffle));
  std::vector<ColumnRead> reads = target.copies_records ? std::vector<ColumnRead>{} : selected_reads(files, false);
  const std::size_t written = reads.size();
  for (const KeyColumn& key : columns)
    reads.push_back({.column = key.column,
                     .as_spelled = key.as_spelled,
                     .kept = !streams_keys,
                     .hashes_images = key.hashes_images});
  Scanned scanned = scan_table(job, files, std::move(reads), Keep::while_few);
  CLEAVE_ASSERT(scanned.frame.schema.size() == (streams_keys ? 0 : columns.size()));

  for (ColumnRead& read : scanned.reads) read.kept = true;
  std::vector<ColumnRead> key_reads(scanned.reads.begin() + static_cast<std::ptrdiff_t>(written), scanned.reads.end());
  Schema key_fields = schema_of(files, key_reads);
  if (!streams_keys) key_reads.clear();
  scanned.reads.resize(written);
  rows.reads = std::move(scanned.reads);
  rows.frame = scanned.frame;
  rows.plain_line_ends = target.is_converted;
  Keys keys{files.names(), std::move(scanned.frame), columns, Keep::while_few};
  return {std::move(rows),       std::move(keys),     std::move(target), std::move(scanned.rejected),
          std::move(key_fields), std::move(key_reads)};
}

KeyStream KeyedTable::stream(std::span<const std::uint32_t> columns) const {
  KeyStream stream{{.frame = keys.frame}};
  if (!key_reads.empty()) stream.rows.table = rows.table;
  for (const std::uint32_t column : columns) {
    const std::uint32_t place = keys.place_of({column});
    key_reads.empty() ? stream.rows.columns.push_back(place) : stream.rows.reads.push_back(key_reads[place]);
    stream.schema.push_back(key_fields[place]);
  }
  return stream;
}

std::vector<ManifestInput> KeyedTable::inputs() const {
  if (!rows.table) return {};
  std::vector<ManifestInput> files;
  for (const TableFile& file : rows.table->files) {
    const Written& content = file.input.content;
    const bool is_listing = rows.table->format->is_tree();
    files.push_back({file.input.label, file.rows, content.bytes,
                     is_listing ? checksum_text(content.checksum) : input_checksum_text(content)});
  }
  return files;
}

RowsToWrite RowsToWrite::of(const KeyedTable& table, const std::vector<std::string>& in_folders) {
  const WriteTarget& target = table.target;
  RowSource rows = table.rows;
  if (target.copies_records) {
    CLEAVE_ASSERT(rows.has_records());
    WritePlan plan = WritePlan::of_records(*rows.table, target.format, target.is_converted, target.new_column);
    return {std::move(rows), std::move(plan)};
  }
  const auto is_in_folders = [&](std::uint32_t column) {
    return std::ranges::count(in_folders, table.keys.names[column]) > 0;
  };
  // A file needs at least one column.
  if (target.format->is_typed &&
      !std::ranges::all_of(rows.table ? rows.table->selected : rows.columns, is_in_folders)) {
    std::erase_if(rows.columns, is_in_folders);
    std::erase_if(rows.reads, [&](const ColumnRead& read) { return is_in_folders(read.column); });
  }
  Schema schema = rows.table ? schema_of(*rows.table, rows.reads) : KeyFrame{rows.frame, rows.columns}.schema();
  if (target.new_column) schema.push_back({*target.new_column, {}});
  WritePlan plan = WritePlan::of_columns(target.format, std::move(schema), rows.frame.format_notes);
  return {std::move(rows), std::move(plan)};
}

void refuse_taken_name(OpenTable& table, const std::string& name) {
  const std::vector<std::string> names = table.names();
  for (const std::uint32_t column : table.selected()) {
    if (names[column] == name)
      fail("there is already a column ", quote(name), "; give ", option("tag"), " another name");
  }
}

}  // namespace cleave::core
