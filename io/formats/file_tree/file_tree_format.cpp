#include <nlohmann/json.hpp>

#include "base/text.h"
#include "io/formats/file_tree/file_tree.h"
#include "io/formats/file_tree/path_pattern.h"

namespace cleave::core {
namespace {

void check_fields(const std::string& text) { PathPattern::compile(text); }

void check_together(const std::string& text) {
  if (text != "stem")
    fail_usage(option("together"), " takes stem, not ", quote(text), "; for other keys see ", option("group"));
}

void check_link(const std::string& text) {
  if (text != "hard" && text != "symbolic") fail_usage(option("link"), " takes hard or symbolic, not ", quote(text));
}

/// A record lists the files of a row; see FileRow.
class FileTreeFormat final : public TableFormat, RecordCopier {
 public:
  FileTreeFormat() : TableFormat({.name = "file_tree"}) {
    is_binary = is_typed = true;
    tree_flag = "files";
    name_column = "path";
    content_column = "content";
    own_options = {{.name = tree_flag,
                    .placeholder = "",
                    .help = "each file below the folder is a row, and parts are folders of files"},
                   {.name = "fields",
                    .placeholder = "REGEX",
                    .help = "each named group, searched for in a file's path, is a column",
                    .check = check_fields,
                    .needs = tree_flag},
                   {.name = "together",
                    .placeholder = "stem",
                    .help = "files of one stem, such as an image and its labels, are one row",
                    .check = check_together,
                    .needs = tree_flag},
                   {.name = "join",
                    .placeholder = "TABLE",
                    .help = "add its columns to the files; each part gets its share of it",
                    .needs = tree_flag,
                    .is_path = true},
                   {.name = "join-on",
                    .placeholder = "COL",
                    .help = "its column with the files' paths, names or stems",
                    .needs = "join"},
                   {.name = "per-folder",
                    .placeholder = "",
                    .help = "paths start anew at each folder, which has its own table to join",
                    .needs = tree_flag},
                   {.name = "link",
                    .placeholder = "HOW",
                    .help = "hard or symbolic links to the files, and no copies",
                    .check = check_link,
                    .needs = tree_flag,
                    .is_for_writing = true}};
  }

  Table open_listed(Job& job, const Listing& listing, const ReadOptions& options) const override {
    return open_file_tree(job, listing, options);
  }
  FileHead read_head(const InputBytes& bytes, const ReadOptions& /*options*/,
                     const FileHead* /*first*/) const override {
    fail("the name of ", printable(bytes.input().name), " does not tell its format; add ", option("format"));
  }
  void cut_into_pieces(Job& /*job*/, Table& table, std::uint64_t /*usual_size*/) const override {
    for (std::uint32_t file = 0; file < table.files.size(); ++file) {
      for (std::uint64_t group = 0; group < table.files[file].groups.size(); ++group)
        table.pieces.push_back({file, group, group + 1, true});
    }
  }
  ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                           std::span<const ColumnRead> reads) const override {
    return read_file_columns(work, table, piece, reads);
  }

  const RecordCopier* copier() const override { return this; }
  void check_can_write(bool unchanged) const override {
    if (unchanged) return;
    fail_usage("folders hold whole files, and no columns for ", option("columns"), " or ", option("tag"), "; add ",
               option("to", "FORMAT"), " to write lists of the files");
  }
  std::unique_ptr<FormatWriter> make_writer(const WritePlan& plan, std::size_t files) const override {
    return make_tree_writer(plan, files);
  }
  void add_reading_options(const WritePlan& plan, Json& options) const override {
    options.update(Json::parse(TreeNotes::of(plan.header).reading));
  }

 private:
  bool is_usual(const Table& table) const override { return table.format.format == this; }
  std::string header_of(const Table& table, bool /*usual*/,
                        const std::optional<std::string>& /*new_column*/) const override {
    return table.head.reader_notes;
  }
  Buffer read_records(const Work& work, const Table& table, const Piece& piece,
                      bool /*plain_line_ends*/) const override {
    return read_file_records(work, table, piece);
  }
  // check_can_write() has refused a new column.
  std::string new_cell(const Table& /*table*/, const std::string& /*column*/,
                       const std::string& /*text*/) const override {
    return {};
  }
  Buffer add_cells(const Table& /*table*/, const Buffer& records, std::span<const std::string> /*cells*/,
                   std::span<const std::uint32_t> /*choices*/) const override {
    return records;
  }
};

}  // namespace

const TableFormat* file_tree_format() { return new FileTreeFormat; }

}  // namespace cleave::core
