#include "base/text.h"
#include "io/formats/webdataset/webdataset.h"
#include "io/text/records_builder.h"

namespace cleave::core {
namespace {

using namespace std::string_view_literals;

class WebDatasetFormat final : public TableFormat, public RecordCopier {
 public:
  WebDatasetFormat()
      : TableFormat({.name = "tar",
                     .other_extensions = {"tgz"},
                     .read_only_extension = "tgz",
                     .is_binary = true,
                     .has_keyed_records = true,
                     .name_column = key_column,
                     .takes_compression = true}) {}

  bool recognises(std::string_view start) const override {
    const std::string_view magic = start.substr(std::min<std::size_t>(start.size(), 257));
    return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv);
  }
  FileHead read_head(const InputBytes& bytes, const ReadOptions& options, const FileHead* /*first*/) const override {
    return read_shard_head(bytes, options);
  }
  void join_heads(Table& table, const std::vector<FileHead>& heads) const override { join_shard_heads(table, heads); }

  void cut_into_pieces(Job& /*job*/, Table& table, std::uint64_t usual_size) const override {
    const std::uint64_t size = table.options.chunk_size > 0 ? table.options.chunk_size : usual_size;
    for (std::uint32_t file = 0; file < table.files.size(); ++file) {
      std::uint64_t end = 0;
      // The groups have served, and need not travel with every task.
      for (const RowGroup& group : std::exchange(table.files[file].groups, {})) {
        if (end == 0 || end / size > table.pieces.back().begin / size) table.pieces.push_back({file, end, end, true});
        end += group.bytes;
        table.pieces.back().end = end;
      }
    }
  }

  ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                           std::span<const ColumnRead> reads) const override {
    return read_sample_columns(work, table, piece, reads);
  }

  const RecordCopier* copier() const override { return this; }
  void complete(WritePlan& plan) const override { check_sample_columns(plan.schema); }
  std::unique_ptr<FormatWriter> make_writer(const WritePlan& plan, std::size_t files) const override {
    return make_shard_writer(plan, files);
  }

  bool is_usual(const Table& table) const override { return table.format.format == this; }
  std::string header_of(const Table& table, bool /*usual*/,
                        const std::optional<std::string>& new_column) const override {
    if (new_column && std::ranges::count(table.names(), lower(*new_column)) > 0)
      fail("there is already a column ", quote(lower(*new_column)), "; give ", option("tag"), " another name");
    return {};
  }
  Buffer read_records(const Work& work, const Table& table, const Piece& piece,
                      bool /*plain_line_ends*/) const override {
    return read_sample_records(work, table, piece);
  }

  /// A member's name depends on its sample, so the cell is only the column and the text, with a zero between them.
  std::string new_cell(const Table& /*table*/, const std::string& column, const std::string& text) const override {
    return cat(column, '\0', text);
  }
  Buffer add_cells(const Table& /*table*/, const Buffer& chunk, std::span<const std::string> cells,
                   std::span<const std::uint32_t> choices) const override {
    const ChunkView records(chunk);
    RecordsBuilder out(chunk.size() + 2 * tar_block * choices.size());
    for (std::size_t row = 0; row < choices.size(); ++row) {
      const std::string_view cell = cells[choices[row]];
      const std::size_t cut = cell.find('\0');
      TarReader members = TarReader::of_members(records.text(row), name);
      out.bytes.append(records.text(row));
      append_to_sample(MemberName::of(*members.next()).value(), cell.substr(0, cut), cell.substr(cut + 1), out.bytes);
      out.end_record({});
    }
    return std::move(out).finish();
  }
};

}  // namespace

const TableFormat* webdataset_format() { return new WebDatasetFormat; }

}  // namespace cleave::core
