#include "ops/table/id_columns.h"

#include "base/text.h"
#include "io/table/open_table.h"

namespace cleave::core {

OpenTable with_text_column(OpenTable table, const std::string& name) {
  if (!table.rows.table) return table;
  Table& files = *table.rows.table;
  files.options.types.emplace_back(name, Type::text);
  files.options.is_lenient = true;
  if (const auto column = match_column(files.names(), name)) files.forced_types[*column] = Type::text;
  return table;
}

OpenTable as_list_of(OpenTable open, std::span<const std::string> names) {
  if (open.names().size() != 1 || match_column(names, open.names().front())) return open;
  if (open.rows.table) {
    take_as_list(*open.rows.table, names.front());
  } else {
    open.rows.frame.schema.front().name = names.front();
  }
  return open;
}

OpenTable with_paths_selected(Job& job, OpenTable table, std::span<const std::string> arguments) {
  std::optional<Table>& files = table.rows.table;
  if (files) find_all_columns(job, *files);
  const std::vector<std::string> names = table.names();
  std::vector<std::uint32_t>& selected = table.selected();
  for (const std::string& name : split_at(join(arguments, ","), ',')) {
    const std::optional<std::uint32_t> column = match_column(names, name);
    if (!column || std::ranges::count(selected, *column) > 0) continue;
    if (files ? files->origins[*column] != ColumnOrigin::path : name.find('.') == std::string::npos) continue;
    selected.push_back(*column);
  }
  return table;
}

FrameInfo load_with_ids(Job& job, OpenTable table, const std::vector<std::uint32_t>& ids) {
  if (!table.rows.table) return load_table(job, std::move(table), Keep::while_room);
  Table& files = *table.rows.table;
  FrameInfo frame = load_files(job, files, Keep::while_room);
  bool again = false;
  for (std::size_t i = 0; i < frame.schema.size(); ++i) {
    const std::uint32_t column = files.selected[i];
    const Type type = frame.schema[i].type.kind;
    const bool keeps_spelling = type == Type::integer || type == Type::text;
    if (std::ranges::count(ids, column) == 0 || keeps_spelling || files.is_typed(column) || files.forced_types[column])
      continue;
    files.forced_types[column] = Type::text;
    again = true;
  }
  if (!again) return frame;
  job.release(frame.set);
  return scan_table(job, files, selected_reads(files, true), Keep::while_room).frame;
}

FrameInfo load_first_columns(Job& job, OpenTable table, std::size_t count, std::size_t ids) {
  std::vector<std::uint32_t>& columns = table.selected();
  columns.resize(std::min(columns.size(), count));
  if (!table.rows.table) return load_copy(job, std::move(table), Keep::while_room);
  Table& files = *table.rows.table;
  if (!files.head.header.empty() && !files.head.header_is_certain) {
    job.observer().note(cat(printable(files.files.front().input.name), ": took ", quote(join(files.names(), ",")),
                            " for a header (", flag("no-header"), " says otherwise)"));
  }
  files.options.columns = {files.names()[columns.front()]};  // So that no others are looked for.
  std::vector<std::uint32_t> id_columns = columns;
  id_columns.resize(std::min(columns.size(), ids));
  return load_with_ids(job, std::move(table), id_columns);
}

}  // namespace cleave::core
