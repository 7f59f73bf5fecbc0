#include <unordered_set>

#include "base/text.h"
#include "frame/json_text.h"
#include "io/formats/jsonl/json_array.h"
#include "io/formats/jsonl/jsonl.h"
#include "io/formats/jsonl/nested_columns.h"
#include "io/text/column_parser.h"
#include "io/text/records_builder.h"
#include "io/text/text_prefix.h"

namespace cleave::core {
namespace {

std::size_t depth_of(std::string_view text) {
  std::size_t deepest = 0;
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (!in_string && (letter == '{' || letter == '[')) deepest = std::max(deepest, ++depth);
    if (!in_string && (letter == '}' || letter == ']') && depth > 0) --depth;
  }
  return deepest;
}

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
    for (const std::string_view key : keys_) all.keys.push_back(json_key_text(key));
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
  JsonFinder finder_;
  std::vector<bool> found_;
  std::vector<std::string_view> keys_;
  std::unordered_set<std::string_view> known_;
};

/// A title or a comment above an array makes its file look like JSON Lines, of which every line would be bad.
void refuse_late_array(const InputBytes& bytes, std::uint64_t offset, std::string_view text, const Marks& marks) {
  for (std::size_t record = 0; record < marks.records(); ++record) {
    const std::size_t start = skip_json_space(text, marks.start_of(text, record));
    const std::string_view rest = text.substr(start, signature_bytes);
    if (rest.starts_with('{')) return;
    const std::size_t inside = skip_json_space(rest, 1);
    if (!starts_json_array(rest, 0) || !rest.substr(inside).starts_with('{')) continue;
    const std::string lines = std::to_string(line_at(bytes, offset + start) - 1);
    fail_at(bytes, {offset + start, cat("a JSON array starts here, below other text; remove that",
                                        offset + start < signature_bytes ? ", or add " + option("skip", lines) : "")});
  }
}

/// Fills the cells of each read, one read after another, and adds what the strings show to their evidence. A nested
/// read gets its values as they are spelled. Returns false if it has left a fault in the report.
bool find_cells(Records& records, const Table& table, const TableFile& file, std::span<ColumnRead> reads,
                JsonCells& texts, Array<std::string_view>& cells) {
  std::vector<std::string> names;
  std::vector<std::uint8_t> is_nested;
  for (const ColumnRead& read : reads) {
    names.push_back(table.names()[read.column]);
    is_nested.push_back(nested_field(table, read) != nullptr ? 1 : 0);
  }
  std::vector<bool> has_string(reads.size());
  JsonFinder finder(names);
  const std::size_t rows = records.rows();
  for (std::size_t row = 0; row < rows; ++row) {
    bool well_formed = true;
    auto problem = finder.find(records.without_line_end(row), [&](std::uint32_t read, std::string_view value) {
      const std::optional<std::string_view> text = is_nested[read] != 0 ? value : texts.cell_of(value);
      well_formed &= text.has_value();
      const std::string_view cell = cells[read * rows + row] = text.value_or(value);
      if (value[0] != '"' || has_string[read] || is_null_word(cell)) return;
      has_string[read] =
          weigh_json_string(cell, table.rules_for(reads[read].column, file), table.options.nulls, reads[read].evidence);
    });
    if (!problem && well_formed) continue;
    records.fail_on(row, problem.value_or(bad_escape_problem()));
    return false;
  }
  return true;
}

}  // namespace

std::optional<std::string> json_shape_problem(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('{') || !line.ends_with('}')) {
    return cat("the line is not one whole JSON object, as JSON Lines has on each; ",
               "mend it, or set such rows aside with ", flag("skip-bad-rows"));
  }
  if (line.size() <= 2 * deepest_json) return std::nullopt;
  std::uint32_t brackets = 0;
  for (const char letter : line) brackets += (letter | 0x20) == '{' ? 1 : 0;
  if (brackets <= deepest_json || depth_of(line) <= deepest_json) return std::nullopt;
  return cat("the JSON is nested deeper than the limit of ", with_commas(deepest_json));
}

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

void name_columns(const InputBytes& bytes, const ReadOptions& options, std::span<const JsonRecordAt> records,
                  FileHead& head) {
  NameFinder finder(options);
  for (const auto& [record, offset] : records) {
    auto problem = json_shape_problem(record);
    if (!problem) problem = finder.add(record);
    if (problem && !options.skip_bad_rows) fail_at(bytes, {offset, *problem});
  }
  JsonNames names;
  names.add(finder.names());
  head.names = std::move(names.keys);
  head.paths = std::move(names.paths);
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
  refuse_late_array(bytes, top.offset(), text, marks);
  if (first_line == "{") {
    fail(printable(bytes.input().name), " is indented JSON, but no array; put each object on a line with: jq -c . ",
         "or, if the records are under a key, take them out as with: jq .data");
  }
  std::vector<JsonRecordAt> records;
  for (std::size_t record = 0; record < marks.records(); ++record) {
    const std::size_t start = marks.start_of(text, record);
    const std::string_view line = text.substr(start, marks.line_ends[record] - start);
    if (record == 0) head.dialect.line_end = text.substr(line.size(), marks.end_of(text, 0) - line.size());
    head.record_size = std::max<std::uint64_t>(head.record_size, line.size());
    if (!is_blank(line, head.dialect)) records.push_back({line, top.offset() + start});
  }
  name_columns(bytes, options, records, head);
  const bool is_one_object = records.size() == 1 && top.is_whole() && lower(bytes.input().label).ends_with(".json");
  if (is_one_object && head.names.size() <= 4 && records.front().record.find("[{") != std::string_view::npos)
    head.warnings.emplace_back(
        1, "the file is one object, and so one row; if the records are under a key, take them out as with: jq .data");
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
  const auto is_flat = [&](const ColumnRead& read) { return nested_field(table, read) == nullptr; };
  std::vector<ColumnRead> reads;
  std::ranges::copy_if(given, std::back_inserter(reads), is_flat);
  const std::size_t flat = reads.size();
  std::ranges::copy_if(given, std::back_inserter(reads),
                       [&](const ColumnRead& read) { return read.kept && !is_flat(read); });
  const std::size_t rows = records.rows();
  // Sparse keys make a table that is far larger than its text.
  const Reservation held(records.budget, rows * reads.size() > records.text.size() ? 32 * rows * reads.size() : 0);
  Array<std::string_view> cells(rows * reads.size(), {});
  JsonCells texts;
  if (!reads.empty() && !find_cells(records, table, file, reads, texts, cells)) return {};
  Block chunks = parse_columns(records, table, file, std::span(reads).first(flat),
                               [&](std::size_t read, std::size_t first, std::span<std::string_view> out) {
                                 std::copy_n(&cells[read * rows + first], out.size(), out.begin());
                               });

  const std::string_view* nested_cells = cells.data() + flat * rows;
  for (std::ptrdiff_t i = 0, kept = 0; i < std::ssize(given) && !records.report.fault;
       kept += given[i++].kept ? 1 : 0) {
    if (is_flat(given[i])) continue;
    records.report.evidence.emplace(records.report.evidence.begin() + i);
    if (!given[i].kept) continue;
    const std::span values(std::exchange(nested_cells, nested_cells + rows), rows);
    chunks.insert(chunks.begin() + kept,
                  nested_chunk(records, *nested_field(table, given[i]), values, table.options.nulls));
  }
  return chunks;
}

Buffer rewrite_jsonl_records(Records& records, const Table& table, const TableFile& file, bool plain_line_ends) {
  std::vector<std::string> names;
  for (const std::uint32_t column : table.selected) names.push_back(table.names()[column]);
  JsonFinder finder(names);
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
