#include "base/text.h"
#include "io/formats/avro/file_notes.h"
#include "io/formats/avro/reader.h"
#include "io/formats/avro/schema_text.h"
#include "io/formats/avro/writer.h"
#include "io/text/records_builder.h"

namespace cleave::core {
namespace avro {
namespace {

class AvroFormat final : public TableFormat, RecordCopier {
 public:
  AvroFormat() : TableFormat({.name = "avro", .is_binary = true, .is_typed = true}) {}

  bool recognises(std::string_view start) const override { return start.starts_with(magic); }
  FileHead read_head(const InputBytes& bytes, const ReadOptions& options, const FileHead* /*first*/) const override {
    return read_avro_head(bytes, options);
  }
  void join_heads(Table& table, const std::vector<FileHead>& heads) const override { join_avro_heads(table, heads); }
  void cut_into_pieces(Job& job, Table& table, std::uint64_t usual_size) const override {
    cut_avro(job, table, usual_size);
  }
  ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                           std::span<const ColumnRead> reads) const override {
    return read_avro_columns(work, table, piece, reads);
  }

  const RecordCopier* copier() const override { return this; }

  bool can_copy(const Table& table, bool adds_column) const override {
    const auto has_own_schema = [](const TableFile& file) { return !FileNotes::of(file.reader_notes).schema.empty(); };
    if (table.selected.size() != table.head.schema.size() || std::ranges::any_of(table.files, has_own_schema))
      return false;
    for (std::uint32_t column = 0; column < table.selected.size(); ++column) {
      if (table.selected[column] != column || !table.is_typed(column)) return false;
    }
    if (!adds_column) return true;
    const AvroSchema schema(schema_of(table, FileNotes{}));
    return schema.root().kind == Kind::record && !schema.root().holds_itself;
  }

  bool is_usual(const Table& table) const override { return table.format.format == this; }

  std::string header_of(const Table& table, bool /*usual*/,
                        const std::optional<std::string>& new_column) const override {
    Header header = header_in(table.head.format_notes).value();
    if (new_column) header.schema = schema_text(AvroSchema(header.schema), new_column);
    return header.with_own_marker();
  }

  Buffer read_records(const Work& work, const Table& table, const Piece& piece,
                      bool /*plain_line_ends*/) const override {
    return read_avro_records(work, table, piece);
  }

  std::string new_cell(const Table& /*table*/, const std::string& /*column*/, const std::string& text) const override {
    Array<char> cell;
    append_bytes(text, cell);
    return std::string(view_of(cell));
  }

  Buffer add_cells(const Table& /*table*/, const Buffer& records, std::span<const std::string> cells,
                   std::span<const std::uint32_t> choices) const override {
    return splice_cells(records, choices, [&](std::string_view record, std::uint32_t choice) {
      return std::pair(record.size(), std::string_view(cells[choice]));
    });
  }

  std::string warning_about_names(std::span<const std::string> names) const override {
    const std::vector<std::string> legal = legal_names(names);
    const auto [given, stored] = std::ranges::mismatch(names, legal);
    if (given == names.end()) return {};
    std::size_t others = 0;
    for (std::size_t i = 0; i < names.size(); ++i) others += names[i] != legal[i] && &names[i] != &*given ? 1 : 0;
    return cat("Avro allows only ASCII letters, digits and _ in a name, so other programs will see ", quote(*given),
               " as ", quote(*stored), others > 0 ? cat(", and ", count_of(others, "more column"), " renamed") : "",
               "; cleave reads the old names back");
  }

  void complete(WritePlan& plan) const override try {
    const std::optional<Header> source = header_in(plan.format_notes);
    std::optional<AvroSchema> source_schema;
    if (source) source_schema.emplace(source->schema);
    // Every reader must have deflate.
    Header header = source.value_or(Header{.codec = "deflate"});
    header.schema = schema_text(plan.schema, source_schema ? &*source_schema : nullptr);
    const AvroSchema within_limits(header.schema);
    plan.header = header.with_own_marker();
  } catch (const Damage& damage) {
    fail("the table cannot be written as Avro: ", damage.problem);
  }

  std::unique_ptr<FormatWriter> make_writer(const WritePlan& plan, std::size_t files) const override {
    return make_avro_writer(plan, files);
  }
};

}  // namespace
}  // namespace avro

const TableFormat* avro_format() { return new avro::AvroFormat; }

}  // namespace cleave::core
