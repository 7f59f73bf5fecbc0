#include "io/table/join_files.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace cleave::core {
namespace {

bool has_names(const FileHead& head) { return !head.header.empty() || !head.schema.empty(); }

/// Each note once, with the first file that it is about.
void tell_notes(const std::vector<Input>& inputs, const std::vector<FileHead>& heads, Observer& observer) {
  std::map<std::string, std::size_t> files;
  for (const FileHead& head : heads) {
    for (const std::string& note : head.notes) ++files[note];
  }
  for (std::size_t i = 0; i < heads.size(); ++i) {
    for (const std::string& note : heads[i].notes) {
      const std::size_t count = std::exchange(files[note], 0);
      if (count > 0)
        observer.note(cat(printable(inputs[i].name), count > 1 ? cat(" and ", count_of(count - 1, "more file")) : "",
                          ": ", note));
    }
  }
}

/// The field of each of the table's columns.
std::vector<std::uint32_t> match_fields(const Table& table, const std::string& first, const Input& input,
                                        const FileHead& head) {
  if (!has_names(head) || !has_names(table.head)) {
    if (head.names.size() == table.names().size()) return {};
    fail(printable(input.name), " has ", count_of(head.names.size(), "column"), ", but ", printable(first), " has ",
         with_commas(table.names().size()));
  }
  const std::vector<std::string> names = unique_names(head.names);
  if (names == table.names()) return {};
  std::vector<std::uint32_t> order;
  std::vector<bool> used(names.size());
  for (const std::string& name : table.names()) {
    const auto field = match_column(names, name);
    const bool exact_elsewhere = field && names[*field] != name && std::ranges::count(table.names(), names[*field]) > 0;
    order.push_back(field && !exact_elsewhere ? *field : TableFile::absent);
    if (order.back() != TableFile::absent) used[*field] = true;
  }
  const auto extra = std::ranges::find(used, false);
  if (extra != used.end() && table.options.columns.empty() && std::ranges::count(order, TableFile::absent) == 0) {
    fail(printable(first), " has no column ", quote(names[extra - used.begin()]), ", which ", printable(input.name),
         " has; keep those that all files have with ", option("columns"));
  }
  return order;
}

}  // namespace

Table join_files(std::vector<Input> inputs, std::vector<FileHead>& heads, const ReadOptions& options,
                 Observer& observer) {
  auto leading = std::ranges::find_if(heads, [](const FileHead& head) { return !head.names.empty(); });
  if (leading == heads.end())
    fail(printable(inputs.front().name), inputs.size() == 1 ? " is empty" : " and all other files are empty");
  const Input first = inputs[leading - heads.begin()];
  // Of files that were cut from one, only some may have the header.
  if (const auto named = std::ranges::find_if(heads, &FileHead::header_is_certain);
      !has_names(*leading) && named != heads.end())
    leading = named;
  if (has_names(*leading)) {
    for (FileHead& head : heads) {
      if (!head.names.empty() && !has_names(head))
        head.notes = {"there is no header, so the columns are taken to be in the same order"};
    }
  }
  tell_notes(inputs, heads, observer);

  Table table{.format = first.format, .options = options, .head = *leading, .leading_label = first.label};
  if (first.format.format != Format::jsonl) table.head.names = unique_names(std::move(table.head.names));
  if (table.names().size() > most_columns)
    fail(printable(first.name), " has ", with_commas(table.names().size()), " columns; the limit is ",
         with_commas(most_columns));
  table.head.groups.clear();
  table.origins.resize(table.names().size(), ColumnOrigin::file);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    FileHead& head = heads[i];
    const bool is_empty = head.names.empty() && (inputs[i].format.format != Format::jsonl || inputs[i].size() == 0);
    if (!is_empty && !inputs[i].format.is_like(first.format)) {
      fail(printable(inputs[i].name), " is ", FileFormat{inputs[i].format.format}.name(), ", but ",
           printable(first.name), " is ", FileFormat{first.format.format}.name(),
           "; one table has one format, so convert one, or choose the files with a pattern");
    }
    TableFile file{.dialect = is_empty ? table.head.dialect : head.dialect,
                   .data_begin = is_empty ? inputs[i].size() : head.data_begin,
                   .fields = 1,
                   .folder_values = folder_values(inputs[i].label),
                   .groups = std::move(head.groups),
                   .has_far_times = head.has_far_times};
    if (!is_empty && (first.format.is_delimited() || first.format.is_columnar())) {
      file.fields = static_cast<std::uint32_t>(head.names.size());
      file.order = match_fields(table, first.name, inputs[i], head);
    }
    file.input = std::move(inputs[i]);
    table.head.record_size = std::max(table.head.record_size, head.record_size);
    table.files.push_back(std::move(file));
  }
  return table;
}

void require_columns(const Table& table, std::span<const std::uint32_t> columns) {
  for (const TableFile& file : table.files) {
    for (const std::uint32_t column : file.order.empty() ? columns.first(0) : columns) {
      if (table.is_from_folders(column) || file.has(column)) continue;
      fail(printable(file.input.name), " has no column ", quote(table.names()[column]),
           ", which an earlier file has; keep those that all files have with ", option("columns"));
    }
  }
}

}  // namespace cleave::core
