
#include "base/assert.h"
#include "base/text.h"
#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/json_text.h"
#include "io/formats/jsonl/json_array.h"
#include "io/formats/jsonl/jsonl.h"
#include "io/formats/jsonl/nested_columns.h"
#include "io/table/scan.h"
#include "io/text/records_builder.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {

const TableFormat* jsonl_format();
const TableFormat* json_array_format();

namespace {

struct FindJsonNames {
  static constexpr std::string_view name = "io.find_json_names";

  Table table;

  JsonNames map(Work& work, std::size_t piece, const Block& /*inputs*/) const {
    // A bad record is left to the scan, which reports the first.
    Records records = read_json_rows(work, table, table.pieces[piece]);
    records.report.fault.reset();
    return find_jsonl_names(records, table.options);
  }

  static void reduce(JsonNames& left, const JsonNames& right) { left.add(right); }
};

void add_names(Table& table, const JsonNames& names) {
  std::unordered_map<std::string, std::size_t> known;
  for (const std::string& name : table.names()) known.emplace(name, known.size());
  for (const std::string& key : names.keys) {
    const auto [entry, is_new] = known.emplace(key, known.size());
    if (is_new) table.add_column(key, ColumnOrigin::file);
    table.origins[entry->second] = ColumnOrigin::file;
  }
  for (const std::string& path : names.paths) {
    if (known.emplace(path, known.size()).second) table.add_column(path, ColumnOrigin::path);
  }
}

std::string json_string(std::string_view text) {
  Array<char> string;
  append_json_string(text, string);
  return std::string(view_of(string));
}

class JsonlPrinter final : public RowPrinter {
 public:
  JsonlPrinter(const WritePlan& plan, const Block& chunks, std::string_view ending) : ending_(ending) {
    CLEAVE_ASSERT(chunks.size() == plan.schema.size());
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      const Field& field = plan.schema[i];
      Array<char> lead(1, i == 0 ? '{' : ',');
      append_json_string(field.name, lead);
      lead.push_back(':');
      const bool opaque = field.type.kind == Type::opaque;
      const Buffer chunk = opaque ? opaque_as_text(field, chunks[i]) : chunks[i];
      columns_.push_back(
          {field.name, opaque ? DataType{} : field.type, std::move(lead), chunk, decode(chunk), is_nested(field)});
    }
  }

  bool print(std::size_t row, Array<char>& out) override {
    for (const Column& column : columns_) {
      copy_padded(out.extend(column.lead.size()), column.lead.data(), column.lead.size());
      column.is_json && !column.values.is_null(row)
          ? out.append(column.values.texts[row])
          : append_json_value(column.type, column.values, row, column.name, out);
    }
    out.append(ending_);
    return true;
  }

 private:
  struct Column {
    std::string_view name;
    DataType type;
    Array<char> lead;
    Buffer chunk;
    Values values;
    bool is_json;
  };

  std::string_view ending_;
  std::vector<Column> columns_;
};

/// Prints copied records without what follows them in their chunk: for an array as they are, or else one to a line.
class RecordPrinter final : public RowPrinter {
 public:
  RecordPrinter(const Buffer& records, bool as_lines) : records_(records), as_lines_(as_lines) {}

  bool print(std::size_t row, Array<char>& out) override {
    std::string_view record = records_.text(row);
    record = record.substr(0, record.rfind('}') + 1);
    if (as_lines_) {
      append_on_one_line(record, out);
      out.push_back('\n');
    } else {
      copy_padded(out.extend(record.size()), record.data(), record.size());
    }
    return true;
  }

 private:
  ChunkView records_;
  bool as_lines_;
};

bool is_array(const FileFormat& format) { return format->record_closer != 0; }

/// Both JSON Lines and JSON arrays. A file's first bytes tell which it is, so one table may have files of both.
class JsonFormat final : public LineFormat {
 public:
  using LineFormat::LineFormat;

  bool recognises(std::string_view start) const override {
    std::string tight;
    for (std::size_t i = 0; i < start.size() && tight.size() < 3; ++i) {
      if (!is_json_space(start[i])) tight += start[i];
    }
    if (record_closer == 0) return tight.starts_with("{\"") || tight.starts_with("{}");
    return tight.starts_with("[{\"") || tight.starts_with("[{}") || tight == "[]";
  }

  const TableFormat* reader_of(std::string_view start, const ReadOptions& options) const override {
    return starts_json_array(start, options.skip.value_or(0)) ? json_array_format() : jsonl_format();
  }

  FileHead read_text_head(const InputBytes& bytes, const ReadOptions& options,
                          const FileHead* /*first*/) const override {
    return record_closer != 0 ? read_array_head(bytes, options) : read_jsonl_head(bytes, options);
  }

  void for_each_row(const InputBytes& bytes, const FileHead& head, const RowVisitor& visit) const override {
    record_closer != 0 ? for_each_element(bytes, head, visit) : LineFormat::for_each_row(bytes, head, visit);
  }

  Records read_rows(const Work& work, const Table& table, const Piece& piece, bool /*with_fields*/) const override {
    return read_json_rows(work, table, piece);
  }

  void join_heads(Table& table, const std::vector<FileHead>& heads) const override {
    JsonNames names;
    for (const FileHead& head : heads) {
      names.add({head.names, head.paths});
      if (table.head.format_notes.empty()) table.head.format_notes = head.format_notes;
    }
    add_names(table, names);
  }

  void find_more_columns(Job& job, Table& table) const override {
    FindJsonNames task{table};
    cut_into_pieces(job, task.table, frame_chunk_size / 4);
    make_pieces_certain(job, task.table);
    if (task.table.pieces.empty()) return;
    job.stage("finding keys");
    const std::vector<NodeId> placement = spread(task.table.pieces.size(), table.nodes);
    add_names(table, run(job, std::move(task), placement));
  }

  void find_nested_types(Job& job, Table& table) const override {
    if (table.options.format_option(nested_option.name) != nullptr) infer_nested_fields(job, table);
  }

  bool is_usual(const Table& table) const override { return table.format->family == family; }

  LineRules line_rules(bool thorough) const override {
    if (!thorough)
      return {.check = json_shape_problem, .opening = '{', .closing = '}', .longest_unchecked = 2 * deepest_json};
    const auto check = [record = std::make_shared<JsonRecord>()](std::string_view line) {
      auto problem = json_shape_problem(line);
      if (!problem) problem = record->parse(line);
      if (!problem && line.find('\\') != std::string_view::npos &&
          !unescape_json(line, Array<char>(line.size()).data()))
        problem = "a bad escape";
      return problem;
    };
    return {.check = check};
  }

  Block parse(Records& records, const Table& table, const TableFile& file,
              std::span<const ColumnRead> reads) const override {
    return parse_jsonl_columns(records, table, file, reads);
  }

  Buffer read_records(const Work& work, const Table& table, const Piece& piece, bool plain_line_ends) const override {
    CLEAVE_ASSERT(piece.rows.has_value());
    const TableFile& file = table.files[piece.file];
    if (!table.options.columns.empty()) {
      Records records = read_json_rows(work, table, piece);
      Buffer rewritten = rewrite_jsonl_records(records, table, file, plain_line_ends);
      if (records.report.fault) fail_at(InputBytes(work, file.input), *records.report.fault);
      return rewritten;
    }
    Buffer records = is_array(file.input.format) ? read_array_chunk(work, table, piece)
                                                 : Records::read_chunk(work, table, piece, plain_line_ends);
    std::string members;
    for (const std::uint32_t column : table.selected) {
      if (!table.is_from_folders(column)) continue;
      const std::string& key = table.names()[column];
      members += cat(",", json_string(key), ":", json_of_folder_value(file.folder_value(key)));
    }
    return members.empty() ? records : add_cells(table, records, {&members, 1}, Array<std::uint32_t>(*piece.rows, 0));
  }

  std::string new_cell(const Table& /*table*/, const std::string& column, const std::string& text) const override {
    return cat(",", json_string(column), ":", json_string(text));
  }

  Buffer add_cells(const Table& /*table*/, const Buffer& records, std::span<const std::string> cells,
                   std::span<const std::uint32_t> choices) const override {
    return splice_cells(records, choices, [&](std::string_view record, std::uint32_t choice) {
      const std::size_t brace = record.rfind('}');
      std::size_t end = brace;
      while (is_json_space(record[end - 1])) --end;
      const bool is_empty = skip_json_space(record, 0) + 1 == end;
      // The closing brace of an indented record keeps its own line.
      const bool is_indented = record[end] == '\n' || record[end] == '\r';
      return std::pair(is_indented ? end : brace, std::string_view(cells[choice]).substr(is_empty ? 1 : 0));
    });
  }

  std::unique_ptr<RowPrinter> make_printer(const WritePlan& plan, const Block& columns) const override {
    return std::make_unique<JsonlPrinter>(plan, columns, record_closer != 0 ? "}" : "}\n");
  }

  std::unique_ptr<RowPrinter> make_record_printer(const WritePlan& plan, const Buffer& records) const override {
    const bool is_from_array = !plan.format_notes.empty();
    if (record_closer == 0 && !is_from_array) return nullptr;
    return std::make_unique<RecordPrinter>(records, record_closer == 0);
  }

  Framing framing(const WritePlan& plan) const override {
    if (record_closer == 0) return {};
    return array_framing(plan.copies_records ? plan.format_notes : "");
  }
};

}  // namespace

std::string json_of_folder_value(const std::optional<std::string>& text) {
  if (!text) return "null";
  return trim(*text) == *text && Cell::of(*text, {}).evidence.has(Evidence::integer) ? *text : json_string(*text);
}

Records read_json_rows(const Work& work, const Table& table, const Piece& piece) {
  return is_array(table.files[piece.file].input.format) ? read_array_rows(work, table, piece)
                                                        : Records::read(work, table, piece, false);
}

void make_pieces_certain(Job& job, Table& table) {
  if (std::ranges::any_of(table.files, [](const TableFile& file) { return is_array(file.input.format); }))
    settle_pieces(job, table);
}

const TableFormat* jsonl_format() {
  static const auto* const format = new JsonFormat({.name = "jsonl",
                                                    .other_extensions = {"ndjson", "json"},
                                                    .has_keyed_records = true,
                                                    .bad_rows = "of bad JSON",
                                                    .own_options = {nested_option}});
  return format;
}

const TableFormat* json_array_format() {
  static const auto* const format = new JsonFormat(
      {.name = "json", .family = "jsonl", .has_keyed_records = true, .bad_rows = "of bad JSON", .record_closer = '}'});
  return format;
}

}  // namespace cleave::core
