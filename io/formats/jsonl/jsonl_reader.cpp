#include <deque>
#include <unordered_set>

#include "base/text.h"
#include "frame/json_text.h"
#include "io/formats/jsonl/jsonl.h"
#include "io/text/column_parser.h"
#include "io/text/records_builder.h"
#include "io/text/text_prefix.h"

namespace cleave::core {
namespace {

std::string key_text(std::string_view spelled) {
  std::string scratch(spelled.size(), 0);
  return std::string(unescape_json(spelled, scratch.data()).value_or(spelled));
}

/// Finds some columns' values in one record after another.
class Finder {
 public:
  explicit Finder(std::vector<std::string> names) : names_(std::move(names)) {
    for (std::uint32_t column = 0; column < names_.size(); ++column) {
      const std::string& name = names_[column];
      steps_[name].columns.push_back(column);
      for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1))
        steps_[name.substr(0, dot)].leads_on = true;
    }
  }

  /// Calls `visit` with each column that the record has, and its value as spelled. Returns what is wrong, if anything.
  template <class Visit>
  std::optional<std::string> find(std::string_view object, const Visit& visit, const std::string& prefix = {},
                                  std::size_t depth = 0) {
    if (depth == levels_.size()) levels_.emplace_back();
    Level& level = levels_[depth];
    if (auto problem = level.record.parse(object)) return problem;
    const auto members = level.record.members();
    if (level.seen.size() < members.size()) level.seen.resize(members.size());
    for (std::size_t i = 0; i < members.size(); ++i) {
      // Records mostly have the same keys in the same order, which spares the lookup.
      auto& [spelled, step] = level.seen[i];
      if (spelled != members[i].key || depth > 0) {
        const auto found = steps_.find(prefix + key_text(*(spelled = members[i].key)));
        step = found == steps_.end() ? nullptr : &*found;
      }
      if (step == nullptr) continue;
      for (const std::uint32_t column : step->second.columns) visit(column, members[i].value);
      if (!step->second.leads_on || !members[i].value.starts_with('{')) continue;
      if (auto problem = find(members[i].value, visit, step->first + ".", depth + 1)) return problem;
    }
    return std::nullopt;
  }

  std::span<const JsonMember> members() const { return levels_.front().record.members(); }

 private:
  struct Step {
    std::vector<std::uint32_t> columns;
    bool leads_on = false;
  };
  struct Level {
    JsonRecord record;
    std::vector<std::pair<std::optional<std::string_view>, const std::pair<const std::string, Step>*>> seen;
  };

  std::vector<std::string> names_;
  std::unordered_map<std::string, Step> steps_;
  std::deque<Level> levels_;
};

/// Gathers names from records, which must outlive it.
class NameFinder {
 public:
  explicit NameFinder(const ReadOptions& options) : paths_(dotted(options)), finder_(paths_), found_(paths_.size()) {}

  std::optional<std::string> add(std::string_view record) {
    if (auto problem = finder_.find(record, [this](std::uint32_t path, std::string_view) { found_[path] = true; }))
      return problem;
    const auto members = finder_.members();
    for (std::size_t i = 0; i < members.size(); ++i) {
      if ((i >= keys_.size() || keys_[i] != members[i].key) && known_.insert(members[i].key).second)
        keys_.push_back(members[i].key);
    }
    if (keys_.size() <= most_columns) return std::nullopt;
    return cat("the records have more keys than the limit of ", count_of(most_columns, "column"));
  }

  JsonNames names() const {
    JsonNames all;
    for (const std::string_view key : keys_) all.keys.push_back(key_text(key));
    for (std::size_t path = 0; path < paths_.size(); ++path) {
      if (found_[path]) all.paths.push_back(paths_[path]);
    }
    return all;
  }

 private:
  static std::vector<std::string> dotted(const ReadOptions& options) {
    std::vector<std::string> paths;
    for (const std::string& argument : options.named_columns)
      std::ranges::move(split_at(argument, ','), std::back_inserter(paths));
    std::erase_if(paths, [](const std::string& path) { return path.find('.') == std::string::npos; });
    return paths;
  }

  std::vector<std::string> paths_;
  Finder finder_;
  std::vector<bool> found_;
  std::vector<std::string_view> keys_;
  std::unordered_set<std::string_view> known_;
};

/// A JSON string makes its column text, even "12", unless it spells a date.
bool shows_text(std::string_view string, const CellRules& rules) {
  return !Cell::of(string, rules).evidence.has(Evidence::date);
}

}  // namespace

void JsonNames::add(const JsonNames& other) {
  for (const auto names : {&JsonNames::keys, &JsonNames::paths}) {
    if (this->*names == other.*names) continue;
    std::unordered_set<std::string> known((this->*names).begin(), (this->*names).end());
    std::ranges::copy_if(other.*names, std::back_inserter(this->*names),
                         [&](const std::string& name) { return known.insert(name).second; });
  }
  if (keys.size() > most_columns)
    fail("the records have more keys than the limit of ", count_of(most_columns, "column"));
}

FileHead read_jsonl_head(const InputBytes& bytes, const ReadOptions& options) {
  TextPrefix top(bytes, options);
  FileHead head{
      .dialect = {"", false}, .preamble = std::string(top.bom()), .data_begin = std::min(top.offset(), bytes.size())};
  while (top.text().find_first_of("\r\n", top.text().find('{')) == std::string_view::npos && top.read_more()) {
  }
  const std::string_view text = top.text();
  const Marks marks = scan(text, head.dialect, false);
  if (marks.records() == 0 && !top.is_whole()) fail_at(bytes, {top.offset(), long_record_problem()});
  const std::string_view first_line = trim(text.substr(0, text.find_first_of("\r\n")));
  const bool is_alone = top.is_whole() && marks.records() == 1;
  if (first_line.starts_with('[') && (is_alone || !first_line.ends_with(']')))
    fail(printable(bytes.input().name), " is a JSON array; convert it to JSON Lines first, as with: jq -c '.[]'");
  if (first_line == "{")
    fail(printable(bytes.input().name), " is indented JSON; convert it to JSON Lines first, as with: jq -c .");
  NameFinder finder(options);
  for (std::size_t record = 0; record < marks.records(); ++record) {
    const std::size_t start = marks.start_of(text, record);
    const std::string_view line = text.substr(start, marks.line_ends[record] - start);
    if (record == 0) head.dialect.line_end = text.substr(line.size(), marks.end_of(text, 0) - line.size());
    head.record_size = std::max<std::uint64_t>(head.record_size, line.size());
    if (is_blank(line, head.dialect)) continue;
    auto problem = json_shape_problem(line);
    if (!problem) problem = finder.add(line);

    if (problem && !options.skip_bad_rows) fail_at(bytes, {top.offset() + start, *problem});
  }
  JsonNames names;
  names.add(finder.names());
  head.names = std::move(names.keys);
  head.paths = std::move(names.paths);
  return head;
}

JsonNames find_jsonl_names(Records& records, const ReadOptions& options) {
  NameFinder finder(options);
  for (std::size_t row = 0; row < records.rows() && !records.report.fault; ++row) {
    if (auto problem = finder.add(records.without_line_end(row))) records.fail_on(row, std::move(*problem));
  }
  JsonNames names;
  names.add(finder.names());
  return names;
}

Block parse_jsonl_columns(Records& records, const Table& table, const TableFile& file,
                          std::span<const ColumnRead> given) {
  if (given.empty()) return {};
  const std::size_t rows = records.rows();
  std::vector<std::string> names;
  for (const ColumnRead& read : given) names.push_back(table.names()[read.column]);
  std::vector<ColumnRead> reads(given.begin(), given.end());
  std::vector<bool> has_string(reads.size());
  // Sparse keys make a table that is far larger than its text.
  const Reservation held(records.budget, rows * reads.size() > records.text.size() ? 32 * rows * reads.size() : 0);
  Array<std::string_view> cells(rows * reads.size(), {});
  Array<char> scratch(records.text.size());
  Finder finder(std::move(names));
  for (std::size_t row = 0; row < rows; ++row) {
    bool well_formed = true;
    auto problem = finder.find(records.without_line_end(row), [&](std::uint32_t read, std::string_view value) {
      std::string_view& cell = cells[read * rows + row];
      cell = value == "null" ? std::string_view() : value;
      if (value[0] != '"') return;
      const auto text = unescape_json(value.substr(1, value.size() - 2), &scratch[value.data() - records.text.data()]);
      well_formed &= text.has_value();
      cell = text.value_or(value);
      if (has_string[read] || is_null_word(cell) || std::ranges::count(table.options.nulls, cell) > 0) return;
      has_string[read] = true;
      const CellRules rules = table.rules_for(reads[read].column, file);
      if (!rules.forced && shows_text(cell, rules)) reads[read].evidence.seen |= Evidence::text;
    });
    if (!problem && well_formed) continue;
    records.fail_on(row, problem.value_or("a string has a backslash that starts no escape of JSON; mend it"));
    return {};
  }
  return parse_columns(records, table, file, reads,
                       [&](std::size_t read, std::size_t first, std::span<std::string_view> out) {
                         std::copy_n(&cells[read * rows + first], out.size(), out.begin());
                       });
}

Buffer rewrite_jsonl_records(Records& records, const Table& table, const TableFile& file, bool plain_line_ends) {
  std::vector<std::string> names;
  for (const std::uint32_t column : table.selected) names.push_back(table.names()[column]);
  Finder finder(names);
  RecordsBuilder out(records.text.size());
  Array<std::string_view> values;
  for (std::size_t row = 0; row < records.rows(); ++row) {
    values.clear();
    values.resize(names.size(), {});
    if (auto problem = finder.find(records.without_line_end(row),
                                   [&](std::uint32_t column, std::string_view value) { values[column] = value; })) {
      records.fail_on(row, std::move(*problem));
      break;
    }
    out.bytes.push_back('{');
    for (std::size_t i = 0; i < names.size(); ++i) {
      const bool from_folder = table.is_from_folders(table.selected[i]);
      if (values[i].empty() && !from_folder) continue;
      if (out.bytes.back() != '{') out.bytes.push_back(',');
      append_json_string(names[i], out.bytes);
      out.bytes.push_back(':');
      from_folder ? out.bytes.append(json_of_folder_value(file.folder_value(names[i]))) : out.bytes.append(values[i]);
    }
    out.bytes.push_back('}');
    out.end_record(records.line_end(row, plain_line_ends));
  }
  return std::move(out).finish();
}

}  // namespace cleave::core
