#include "io/formats/jsonl/nested_columns.h"

#include "base/text.h"
#include "frame/arrow/members.h"
#include "io/formats/jsonl/json_shape.h"
#include "io/formats/jsonl/jsonl.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

bool is_null(std::string_view value, std::span<const std::string> nulls) {
  if (value.empty() || value == "null") return true;
  if (value[0] == '"') value = value.substr(1, value.size() - 2);
  return std::ranges::find(nulls, value) != nulls.end();
}

struct FindShapes {
  static constexpr std::string_view name = "io.find_json_shapes";

  Table table;
  std::vector<std::string> columns;

  /// A bad record is left to the passes that follow, which report the first.
  std::vector<JsonShape> map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const Piece& piece = table.pieces[item];
    Records records = read_json_rows(work, table, piece);
    if (!piece.kept.empty()) records.keep(piece.kept_rows());
    std::vector<JsonShape> shapes(columns.size());
    JsonFinder finder(columns);
    JsonTape tape;
    for (std::size_t row = 0; row < records.rows(); ++row) {
      finder.find(records.without_line_end(row), [&](std::uint32_t column, std::string_view value) {
        if (is_null(value, table.options.nulls)) return;
        // Beside objects and lists any scalar makes the column text, so its kind does not matter.
        static constexpr JsonToken scalar{.kind = JsonToken::string};
        const JsonToken* token = value[0] == '{' || value[0] == '[' ? tape.parse(value) : &scalar;
        if (token != nullptr) shapes[column].add(*token);
      });
    }
    return shapes;
  }

  static void reduce(std::vector<JsonShape>& left, const std::vector<JsonShape>& right) {
    for (std::size_t i = 0; i < left.size(); ++i) left[i].add(right[i]);
  }
};

/// Appends one row's value: as an opaque value or, without an encoder, as JSON text. Returns what is wrong with it.
std::optional<std::string> append_value(const std::string& column, std::string_view value, JsonTape& tape,
                                        NestedEncoder* encoder, Array<char>& out) {
  if (!is_utf8(value)) {
    return cat("a value of ", quote(column), " is not UTF-8; name the file's encoding, such as ",
               option("encoding", "windows-1252"));
  }
  const JsonToken* token = tape.parse(value);
  if (token == nullptr) return cat("the value of ", quote(column), " is not valid JSON inside; mend it");
  if (encoder == nullptr) {
    append_on_one_line(value, out);
    return std::nullopt;
  }
  const NestedEncoder::Outcome outcome = encoder->append(*token, out);
  if (outcome == NestedEncoder::Outcome::misfit) return "the file changed while it was read";
  return outcome == NestedEncoder::Outcome::bad_escape ? std::optional(bad_escape_problem()) : std::nullopt;
}

}  // namespace

void infer_nested_fields(Job& job, Table& table) {
  constexpr std::size_t most_notes = 5;
  table.nested_fields.emplace();
  FindShapes task{table, {}};
  task.table.takes_checksums = false;
  std::vector<std::uint32_t> columns;
  for (const std::uint32_t column : table.selected) {
    if (table.is_from_folders(column) || table.member(column) != nullptr || table.forced_types[column]) continue;
    columns.push_back(column);
    task.columns.push_back(table.names()[column]);
  }
  make_pieces_certain(job, task.table);
  if (task.table.pieces.empty()) return;
  job.stage("finding nested types");
  const std::vector<NodeId> placement = spread(task.table.pieces.size(), table.nodes);
  const std::vector<JsonShape> shapes = run(job, std::move(task), placement);

  std::vector<std::string> notes;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (shapes[i].is_nested())
      table.nested_fields->emplace(columns[i], shapes[i].type(table.names()[columns[i]], notes).field());
  }
  for (const std::string& note : std::span(notes).first(std::min(notes.size(), most_notes))) job.observer().note(note);
  if (notes.size() > most_notes)
    job.observer().note(cat("and so for ", count_of(notes.size() - most_notes, "more place")));
}

Buffer nested_chunk(Records& records, const Field& field, std::span<const std::string_view> values,
                    std::span<const std::string> nulls) {
  const auto encoder =
      field.type.kind == Type::opaque ? std::make_unique<NestedEncoder>(ArrowType::of(field)) : nullptr;
  JsonTape tape;
  Array<char> bytes(0);
  Array<std::size_t> ends(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    auto problem =
        is_null(values[row], nulls) ? std::nullopt : append_value(field.name, values[row], tape, encoder.get(), bytes);
    if (problem) {
      records.fail_on(row, std::move(*problem));
      return {};
    }
    ends[row] = bytes.size();
  }
  return encode_end_to_end(bytes, ends);
}

}  // namespace cleave::core
