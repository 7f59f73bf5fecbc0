
#include "base/assert.h"
#include "base/text.h"
#include "io/table/open_table.h"

namespace cleave::core {
namespace {

bool has_names(const FileHead& head) { return !head.header.empty() || !head.schema.empty(); }

/// Tells each note and warning once, with the first file that it is about.
void tell_remarks(const std::vector<Input>& inputs, const std::vector<FileHead>& heads, Observer& observer) {
  std::map<std::string, std::size_t> files;
  for (const FileHead& head : heads) {
    for (const std::string& note : head.notes) ++files[note];
    for (const auto& [line, warning] : head.warnings) ++files[warning];
  }
  const auto tell = [&](const std::string& place, const std::string& text, auto how) {
    if (const std::size_t count = std::exchange(files[text], 0))
      (observer.*how)(cat(place, count > 1 ? cat(" and ", count_of(count - 1, "more file")) : "", ": ", text));
  };
  for (std::size_t i = 0; i < heads.size(); ++i) {
    for (const std::string& note : heads[i].notes) tell(printable(inputs[i].name), note, &Observer::note);
    for (const auto& [line, warning] : heads[i].warnings)
      tell(cat(printable(inputs[i].name), line > 0 ? cat(", line ", line) : ""), warning, &Observer::warn);
  }
}

/// Numbers the repeats among the table's names. That is worth a warning if an option names such a column.
void make_names_unique(Table& table, const std::string& file, Observer& observer) {
  const std::vector<std::string> given = std::exchange(table.head.names, unique_names(table.head.names));
  std::vector<std::string> named = table.options.named_columns;
  for (const std::string& list : table.options.named_columns)
    std::ranges::move(split_at(list, ','), std::back_inserter(named));
  std::set<std::string> told;
  for (std::size_t column = 0; column < given.size(); ++column) {
    const std::string& name = given[column];
    if (name.empty() || name == table.names()[column] || told.contains(name)) continue;
    const bool is_named =
        std::ranges::any_of(named, [&](const std::string& own) { return match_column({&name, 1}, own).has_value(); });
    if (!is_named && !told.empty()) continue;
    told.insert(name);
    const std::string text = cat(printable(file), " has more than one column ", quote(name),
                                 "; that name means the first, and ", quote(table.names()[column]), " the second");
    is_named ? observer.warn(text) : observer.note(text);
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
  if (head.names == table.names()) return {};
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
  CLEAVE_ASSERT(inputs.size() == heads.size());
  auto leading = std::ranges::find_if(heads, [](const FileHead& head) { return !head.names.empty(); });
  if (leading == heads.end())
    fail(printable(inputs.front().name), inputs.size() == 1 ? " is empty" : " and all other files are empty");
  const Input first = inputs[leading - heads.begin()];
  first.format->align_heads(heads);
  // If the files were cut from one, the header may be in only one of them.
  if (const auto named = std::ranges::find_if(heads, &FileHead::header_is_certain);
      !has_names(*leading) && named != heads.end())
    leading = named;
  if (has_names(*leading)) {
    for (FileHead& head : heads) {
      if (!head.names.empty() && !has_names(head))
        head.notes = {"there is no header, so the columns are taken to be in the same order"};
    }
  }
  tell_remarks(inputs, heads, observer);

  Table table{.format = first.format, .options = options, .head = *leading, .leading_label = first.label};
  if (!first.format->has_keyed_records) make_names_unique(table, first.name, observer);
  if (table.names().size() > most_columns)
    fail(printable(first.name), " has ", with_commas(table.names().size()), " columns; the limit is ",
         with_commas(most_columns));
  table.head.groups.clear();
  table.origins.resize(table.names().size(), ColumnOrigin::file);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    FileHead& head = heads[i];
    const bool is_empty = head.names.empty() && (!inputs[i].format->has_keyed_records || inputs[i].size() == 0);
    if (!is_empty && inputs[i].format->family != first.format->family) {
      fail(printable(inputs[i].name), " is ", inputs[i].format->name, ", but ", printable(first.name), " is ",
           first.format->name, "; one table has one format, so convert one, or choose the files with a pattern");
    }
    TableFile file{.dialect = is_empty ? table.head.dialect : head.dialect,
                   .data_begin = is_empty ? inputs[i].size() : head.data_begin,
                   .data_end = std::min(head.data_end, inputs[i].size()),
                   .fields = 1,
                   .folder_values = folder_values(inputs[i].label),
                   .groups = std::move(head.groups),
                   .reader_notes = head.reader_notes};
    if (!is_empty && !first.format->has_keyed_records) {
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
    for (const std::uint32_t wanted : file.order.empty() ? columns.first(0) : columns) {
      const MemberColumn* member = table.member(wanted);
      const std::uint32_t column = member != nullptr ? member->parent : wanted;
      if (table.is_from_folders(column) || file.has(column)) continue;
      fail(printable(file.input.name), " has no column ", quote(table.names()[column]),
           ", which an earlier file has; keep those that all files have with ", option("columns"));
    }
  }
}

}  // namespace cleave::core
