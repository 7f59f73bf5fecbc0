#include "ops/table/open_table.h"

#include "base/text.h"
#include "io/filter/filter_rows.h"
#include "io/table/content_column.h"
#include "io/table/member_columns.h"
#include "io/table/open_table.h"
#include "split/frame_splitter.h"

namespace cleave::core {
namespace {

void warn_of_idle_options(Observer& observer, const Table& table) {
  const ReadOptions& given = table.options;
  // They are for the table that is joined to the files.
  if (table.format->is_tree()) return;
  const bool has_lines = !table.format->is_binary;
  const bool has_fields = table.format->has_text_cells;
  for (const auto& [is_idle, mention] : {std::pair(!has_fields && !given.separator.empty(), option("sep")),
                                         {!has_fields && !given.quotes, flag("no-quotes")},
                                         {!has_lines && given.skip.value_or(0) > 0, option("skip")},
                                         {!has_lines && given.skip_bad_rows, flag("skip-bad-rows")}}) {
    if (is_idle) observer.warn(cat(mention, " has no effect on ", table.format.name(), " files"));
  }
  const auto has_origin = [&](const TableFormat* format) {
    return std::ranges::any_of(
        table.files, [&](const TableFile& file) { return file.input.origin.value_or(table.format).format == format; });
  };
  for (const TableFormat* format : all_formats()) {
    if (format->written_as == nullptr) continue;
    for (const FormatOption& own : format->own_options) {
      if (given.format_option(own.name) != nullptr && !has_origin(format))
        observer.warn(cat(option(own.name), " has no effect on ", table.format.name(), " files"));
    }
  }
}

}  // namespace

OpenTable OpenTable::of(Job& job, const TableRef& table, std::size_t frame) {
  if (!table.frame) {
    // Not in braces: GCC destroys the earlier members of a nested aggregate twice if an initialiser throws.
    OpenTable open;
    open.rows.table = open_table(job, table.paths, table.reading);
    warn_of_idle_options(job.observer(), *open.rows.table);
    return open;
  }
  OpenTable open{RowSource::of_frame(job.frame(frame))};
  open.rows.frame = with_member_columns(job, open.rows.frame, table.reading);
  if (!table.reading.where.empty()) open.rows.frame = filter_frame(job, open.rows.frame, table.reading);
  if (!table.reading.columns.empty()) open.rows.columns = find_columns(open.names(), table.reading.columns);
  return open;
}

OpenTable OpenTable::of(Job& job, std::span<const TableRef> tables, std::size_t index) {
  const auto is_frame = [](const TableRef& table) { return table.frame.has_value(); };
  return of(job, tables[index], std::ranges::count_if(tables.first(index), is_frame));
}

std::vector<std::string> OpenTable::names() const {
  return rows.table ? rows.table->names() : names_of(rows.frame.schema);
}

std::vector<std::string> OpenTable::paths() const {
  std::vector<std::string> found;
  if (!rows.table) return found;
  if (!rows.table->sources.empty()) return rows.table->sources;
  for (const TableFile& file : rows.table->files)
    found.push_back(file.input.path == "-" ? "/dev/stdin" : file.input.path);
  return found;
}

FrameInfo load_table(Job& job, OpenTable table, Keep keep, bool shown) {
  const RowSource& rows = table.rows;
  if (!rows.table && rows.columns.size() == rows.frame.schema.size() && std::ranges::is_sorted(rows.columns))
    return rows.frame;
  return load_copy(job, std::move(table), keep, shown);
}

FrameInfo load_copy(Job& job, OpenTable table, Keep keep, bool shown) {
  if (table.rows.table) return load_files(job, *table.rows.table, keep, shown);
  return split_frame(job, table.rows, Plan::whole(table.rows.frame.layout, "")).front();
}

FrameInfo load_files(Job& job, Table& files, Keep keep, bool shown) {
  find_all_columns(job, files);
  if (const auto content = unselected_content(files); content && !shown) files.selected.push_back(*content);
  cut_into_pieces(job, files, frame_chunk_size);
  return scan_table(job, files, selected_reads(files, true, shown), keep).frame;
}

void run_on_tables(const Context& context, std::string_view command, std::span<const TableRef> tables,
                   const std::function<void(Job&)>& body) {
  std::vector<FrameHandle> frames;
  for (const TableRef& table : tables) {
    if (table.frame) frames.push_back(*table.frame);
  }
  run_job(context.node(), context.observer, cat(command, " ", tables.front().name()), frames, body);
}

std::vector<OpenTable> open_tables(Job& job, std::span<const TableRef> tables) {
  std::vector<OpenTable> open;
  while (open.size() < tables.size()) open.push_back(OpenTable::of(job, tables, open.size()));
  return open;
}

std::vector<std::string> paths_of(std::span<const OpenTable> tables) {
  std::vector<std::string> paths;
  for (const OpenTable& table : tables) std::ranges::move(table.paths(), std::back_inserter(paths));
  return paths;
}

}  // namespace cleave::core
