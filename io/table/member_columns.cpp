#include "io/table/member_columns.h"

#include <numeric>

#include "base/text.h"
#include "frame/arrow/members.h"
#include "frame/chunk.h"
#include "io/table/open_table.h"
#include "io/table/scan.h"
#include "io/text/column_parser.h"
#include "io/text/json_record.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

/// A column without a declared type is read as text.
ArrowType type_of_parent(const Table& table, std::uint32_t parent) {
  return table.is_typed(parent) ? ArrowType::of(*table.declared_field(parent)) : ArrowType::make("u", "");
}

/// The paths that the types allow. Those that are not declared are still to be looked for.
std::vector<MemberColumn> possible_members(Table& table) {
  const NamesWithPaths all = with_paths(table.names(), table.options.named_columns);
  table.forced_types.resize(table.names().size());
  std::vector<MemberColumn> members;
  for (std::size_t i = table.names().size(); i < all.names.size(); ++i) {
    const std::uint32_t parent = all.sources[i];
    if (table.origins[parent] != ColumnOrigin::file) continue;
    for (const auto& [column, type] : table.options.types) {
      if (match_column(table.names(), column) == parent) table.forced_types[parent] = type;
    }
    MemberColumn member{.parent = parent, .path = all.names[i].substr(table.names()[parent].size() + 1)};
    std::optional<MemberPath> path = MemberPath::find(type_of_parent(table, parent), member.path);
    if (!path) continue;
    path->type.name = all.names[i];
    if (!path->rest && !is_json_text(path->type)) member.field = path->type.field();
    member.is_declared = !path->rest && std::ranges::none_of(path->steps, [](const auto& step) { return !!step.key; });
    members.push_back(std::move(member));
  }
  return members;
}

/// Returns a read of the new column.
ColumnRead add_member(Table& table, MemberColumn member) {
  member.column = static_cast<std::uint32_t>(table.names().size());
  table.add_column(cat(table.names()[member.parent], ".", member.path), ColumnOrigin::path);
  table.forced_types.emplace_back();
  return {.column = table.members.emplace_back(std::move(member)).column};
}

bool is_found(const ColumnRead& read) { return read.evidence.has(Evidence::member); }

bool some_row_has(Job& job, const Table& table, const MemberColumn& member) {
  constexpr std::uint64_t first_rows_tried = 1000;
  Table whole = table;
  whole.options.where.clear();
  std::vector<ColumnRead> reads{add_member(whole, member)};
  reads.front().kept = false;
  require_columns(whole, {&member.parent, 1});
  Table top = whole;
  top.options.enough_lines = first_rows_tried;
  cut_into_pieces(job, top, frame_chunk_size / 16);
  first_rows(job, top, first_rows_tried, reads);
  if (is_found(reads.front())) return true;
  cut_into_pieces(job, whole, frame_chunk_size);
  const Scanned scanned = scan_table(job, whole, reads, Keep::while_few);
  job.release(scanned.frame.set);
  return is_found(scanned.reads.front());
}

std::string_view without_margins(std::string_view json) {
  if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);
  json.remove_prefix(skip_json_space(json, 0));
  while (!json.empty() && is_json_space(json.back())) json.remove_suffix(1);
  return json;
}

/// The cells at a path into JSON texts or, without one, those of the texts themselves. They are typed as JSON Lines
/// are.
Buffer json_member_chunk(const Table& table, const TableFile& file, ColumnRead read, const Buffer& texts,
                         const std::optional<std::string>& path, Evidence& evidence) {
  const Values values = decode(texts);
  const CellRules rules = table.rules_for(read.column, file);
  const std::string& name = table.names()[read.column];
  JsonFinder finder(std::vector{path.value_or("")});
  JsonCells rewritten;
  Array<std::string_view> cells(values.size(), {});
  bool has_member = false;
  bool has_string = false;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::string_view json = without_margins(values.texts[row]);
    std::string_view value = path ? "" : json;
    const auto keep = [&value](std::uint32_t /*path*/, std::string_view found) { value = found; };
    const bool is_malformed = path ? json.starts_with('{') && finder.find(json, keep) : json == "\"";
    if (value.empty() && !is_malformed) continue;
    const std::optional<std::string_view> cell = is_malformed ? std::nullopt : rewritten.cell_of(value);
    if (!cell)
      fail(printable(file.input.name), ": ", quote(name), " leads into text that is not valid JSON: ", quote(json));
    if (read.shown && !is_utf8(*cell))
      fail(printable(file.input.name), ": ", quote(name), " is not UTF-8: ", quote(*cell));
    cells[row] = *cell;
    has_member = true;
    if (!has_string && value[0] == '"')
      has_string = weigh_json_string(*cell, rules, table.options.nulls, read.evidence);
  }
  Buffer chunk = parse_cells(table, file, read, std::move(cells), evidence);
  if (has_member) evidence.seen |= Evidence::member;
  return chunk;
}

/// The members of a frame, which stands here as a table of one file.
struct FrameMembers {
  Table table;
  std::vector<ColumnRead> reads;
  FrameInfo frame;

  Buffer chunk_of(const ColumnRead& read, const Block& columns, Evidence& evidence) const {
    return member_chunk(table, table.files.front(), read, columns[table.member(read.column)->parent], evidence);
  }
};

struct FindMemberEvidence {
  static constexpr std::string_view name = "io.find_member_evidence";
  FrameMembers members;

  std::vector<Need> needs(std::size_t chunk) const { return {members.frame.need(chunk)}; }
  std::vector<Evidence> map(Work& /*work*/, std::size_t /*chunk*/, const Block& columns) const {
    std::vector<Evidence> found(members.reads.size());
    for (std::size_t i = 0; i < found.size(); ++i) members.chunk_of(members.reads[i], columns, found[i]);
    return found;
  }
  static void reduce(std::vector<Evidence>& left, const std::vector<Evidence>& right) {
    for (std::size_t i = 0; i < left.size(); ++i) left[i].add(right[i]);
  }
};

struct AddMembers {
  static constexpr std::string_view name = "io.add_members";
  FrameMembers members;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {members.frame.need(chunk)}; }
  void map(Work& work, std::size_t chunk, Block columns) const {
    Evidence known;
    for (const ColumnRead& read : members.reads) columns.push_back(members.chunk_of(read, columns, known));
    work.put(set, chunk, std::move(columns), Keep::while_room);
  }
};

}  // namespace

NamesWithPaths with_paths(std::span<const std::string> names, std::span<const std::string> named_columns) {
  NamesWithPaths all{{names.begin(), names.end()}, std::vector<std::uint32_t>(names.size())};
  std::iota(all.sources.begin(), all.sources.end(), 0);
  for (const std::string& argument : named_columns) {
    if (argument.find('.') == std::string::npos || match_column(names, argument)) continue;
    for (const std::string& path : split_at(argument, ',')) {
      if (match_column(names, path) || std::ranges::count(all.names, path) > 0) continue;
      // A column's name may itself hold dots, and the longest wins.
      for (std::size_t dot = path.rfind('.'); dot != std::string::npos && dot > 0; dot = path.rfind('.', dot - 1)) {
        const auto parent = std::ranges::find(names, std::string_view(path).substr(0, dot));
        if (parent == names.end()) continue;
        all.names.push_back(path);
        all.sources.push_back(static_cast<std::uint32_t>(parent - names.begin()));
        break;
      }
    }
  }
  return all;
}

void add_member_columns(Job& job, Table& table) {
  for (MemberColumn& member : possible_members(table)) {
    if (member.is_declared || some_row_has(job, table, member)) add_member(table, std::move(member));
  }
}

FrameInfo with_member_columns(Job& job, const FrameInfo& frame, const ReadOptions& options) {
  FrameMembers members;
  Table& table = members.table;
  table.options.named_columns = options.named_columns;
  table.options.date_format = options.date_format;
  table.head.names = names_of(frame.schema);
  table.head.schema = frame.schema;
  table.origins.resize(frame.schema.size(), ColumnOrigin::file);
  table.files.emplace_back().input.name = "the table";
  for (MemberColumn& member : possible_members(table)) members.reads.push_back(add_member(table, std::move(member)));
  if (members.reads.empty()) return frame;
  members.frame = frame;

  const auto is_certain = [](const MemberColumn& member) { return member.is_declared && member.field; };
  if (!std::ranges::all_of(table.members, is_certain) && !frame.homes.empty()) {
    const std::vector<Evidence> found = run(job, FindMemberEvidence{members}, frame.homes);
    for (std::size_t i = 0; i < found.size(); ++i) members.reads[i].evidence = found[i];
    std::erase_if(members.reads,
                  [&](const ColumnRead& read) { return !is_found(read) && !table.member(read.column)->is_declared; });
  }
  FrameInfo wider = frame.beside(job.new_set(), frame.schema);
  wider.format_notes = frame.format_notes;
  for (const ColumnRead& read : members.reads) wider.schema.push_back(field_of(table, read));
  run(job, AddMembers{std::move(members), wider.set}, frame.homes);
  return wider;
}

Buffer member_chunk(const Table& table, const TableFile& file, const ColumnRead& read, const Buffer& parent,
                    Evidence& evidence) {
  const MemberColumn& member = *table.member(read.column);
  const ArrowType type = type_of_parent(table, member.parent);
  const MemberPath path = MemberPath::find(type, member.path).value();
  if (path.steps.empty()) return json_member_chunk(table, file, read, parent, path.rest, evidence);
  MemberChunk taken = take_member(type, path, parent);
  if (!member.field) return json_member_chunk(table, file, read, taken.chunk, path.rest, evidence);
  if (taken.is_found) evidence.seen |= Evidence::member;
  return std::move(taken.chunk);
}

}  // namespace cleave::core
