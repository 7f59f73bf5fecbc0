#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/columnar.h"
#include "io/table/open_table.h"

namespace cleave::core {
namespace {

using namespace std::string_view_literals;

/// Parquet and Arrow IPC differ only inside the module and the writer.
class ColumnarFormat final : public TableFormat {
 public:
  ColumnarFormat(FormatTraits traits, std::vector<std::string_view> signatures)
      : TableFormat(std::move(traits)), signatures_(std::move(signatures)) {
    is_binary = is_typed = true;
    piece_size = 2 * frame_chunk_size;
  }

  bool recognises(std::string_view start) const override {
    return std::ranges::any_of(signatures_, [&](std::string_view signature) { return start.starts_with(signature); });
  }
  FileHead read_head(const InputBytes& bytes, const ReadOptions& /*options*/,
                     const FileHead* /*first*/) const override {
    return read_columnar_head(bytes);
  }
  void align_heads(std::vector<FileHead>& heads) const override { align_columnar_heads(heads); }
  void join_heads(Table& table, const std::vector<FileHead>& heads) const override { unify_types(table, heads); }
  void cut_into_pieces(Job& job, Table& table, std::uint64_t /*usual_size*/) const override {
    cut_columnar(job, table);
  }
  ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                           std::span<const ColumnRead> reads) const override {
    return read_typed_columns(table, piece, reads, [&](std::span<const std::uint32_t> columns, PieceReport& report) {
      return read_columnar(work, table, piece, columns, report);
    });
  }
  std::vector<std::uint64_t> stored_forms(const Table& table) const override { return parquet_forms(table); }
  Block read_stored(const Work& work, const Table& table, const Piece& piece,
                    std::span<const std::uint32_t> columns) const override {
    return read_parquet_leaves(work, table, piece, columns);
  }
  std::vector<std::uint64_t> wanted_forms(const WritePlan& plan) const override { return parquet_forms(plan); }
  void check_can_write(bool /*unchanged*/) const override { ArrowModule::get(); }
  std::unique_ptr<FormatWriter> make_writer(const WritePlan& plan, std::size_t files) const override {
    return make_columnar_writer(plan, files);
  }

 private:
  std::vector<std::string_view> signatures_;
};

}  // namespace

std::string notes_of_arrow_metadata(std::map<std::string, std::string> metadata) {
  return ColumnarNotes{std::move(metadata)}.packed();
}

std::string without_arrow_metadata(const std::string& notes) {
  ColumnarNotes own = ColumnarNotes::of(notes);
  own.metadata.clear();
  return own.packed();
}

const TableFormat* parquet_format() {
  return new ColumnarFormat({.name = "parquet", .other_extensions = {"parq", "pq"}}, {"PAR1\x15"});
}

const TableFormat* arrow_format() {
  // A stream is read, but a file is written.
  return new ColumnarFormat(
      {.name = "arrow", .other_extensions = {"feather", "ipc", "arrows"}, .read_only_extension = "arrows"},
      {"ARROW1\0"sv, "\xFF\xFF\xFF\xFF"});
}

}  // namespace cleave::core
