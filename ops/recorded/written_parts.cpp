#include "ops/recorded/written_parts.h"

#include "io/table/content_column.h"
#include "io/table/open_table.h"
#include "ops/frames/held_tables.h"

namespace cleave::core {

WrittenParts WrittenParts::open(Job& job, const RecordedResult& result, std::span<const Json* const> files,
                                const KeyedTable& input, const InputOptions& asked,
                                const std::optional<std::string>& tag) {
  InputOptions transfer;
  transfer.reading.named_columns = asked.reading.named_columns;
  transfer.reading.chunk_size = asked.reading.chunk_size;
  transfer.reading.upload = asked.reading.upload;
  std::vector<std::string> paths;
  for (const Json* file : files) paths.push_back(result.path_of(file));
  WrittenParts parts{open_table(job, paths, result.reading_of_parts(transfer))};
  Table& table = parts.table;
  find_all_columns(job, table);

  // Without a header, columns are known by their places, and the tag is the last.
  const bool by_place = table.options.header == false;
  const std::vector<std::uint32_t>& written = input.rows.table ? input.rows.table->selected : input.rows.columns;
  std::ranges::copy_if(table.selected, std::back_inserter(parts.columns),
                       [&](std::uint32_t column) { return !table.is_from_folders(column); });
  if (const auto content = unselected_content(table)) parts.columns.push_back(*content);
  if (tag && !parts.columns.empty()) parts.tag = by_place ? parts.columns.back() : match_column(table.names(), *tag);
  if (parts.tag) {
    table.head.names[*parts.tag] = *tag;
    std::erase(parts.columns, *parts.tag);
  }
  for (std::size_t i = 0; by_place && i < std::min(parts.columns.size(), written.size()); ++i) {
    const std::string& name = input.keys.names[written[i]];
    if (name != row_number_column) table.head.names[parts.columns[i]] = name;
  }
  return parts;
}

RowSource WrittenParts::scan(Job& job, std::span<const KeyColumn> kept) {
  cut_into_pieces(job, table, frame_chunk_size);
  std::vector<ColumnRead> reads;
  for (const KeyColumn& key : kept) reads.push_back({.column = key.column, .hashes_images = key.hashes_images});
  FrameInfo frame = scan_table(job, table, std::move(reads), Keep::while_few).frame;
  return {.frame = std::move(frame), .table = table};
}

}  // namespace cleave::core
