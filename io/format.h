#pragma once

// The seam for formats. A format is one TableFormat in io/formats/NAME/, and one line in io/formats/formats.cpp.
// Code elsewhere asks what a format can do, and never which one it is.

#include <optional>

#include "base/buffer.h"
#include "base/json.h"
#include "base/message.h"

namespace cleave::core {

class FormatWriter;
class InputBytes;
class Job;
class Stream;
class TableFormat;
class Work;
struct ColumnRead;
struct FileHead;
struct Input;
struct Listing;
struct ParsedPiece;
struct Piece;
struct ReadOptions;
struct Table;
struct WritePlan;

/// A reading option that belongs to one format, which finds its value with ReadOptions::format_option().
struct FormatOption {
  std::string_view name;
  /// Empty for a flag.
  std::string_view placeholder;
  std::string_view help;
  /// Throws a usage error for a value that can never be right.
  void (*check)(const std::string& value) = nullptr;
  /// The option without which this one means nothing.
  std::string_view needs{};
  bool is_path = false;
  /// It picks one state of a table that changes. The format sets it in the table's options if the user did not, and a
  /// manifest records it. A later split does not inherit it.
  bool pins_version = false;
  /// Only commands that write have it, and no manifest records it.
  bool is_for_writing = false;
};

struct FormatTraits {
  /// What users, manifests and other nodes know the format by. It is also the usual extension.
  std::string_view name;
  std::vector<std::string_view> other_extensions{};
  /// An extension that is read, but that parts must not have.
  std::string_view read_only_extension{};
  /// Files of one family can form one table.
  std::string_view family = name;
  /// It has no text encoding, and does its own compression.
  bool is_binary = false;
  /// Its files declare their columns' types.
  bool is_typed = false;
  /// Each record names its own columns, so any record may bring a new one.
  bool has_keyed_records = false;
  /// A cell is bare text, or text in quotes that may hold line ends.
  bool has_text_cells = false;
  /// Its two columns are a label and `index:value` pairs.
  bool is_sparse = false;
  /// Ends the note "skipped 3 rows" of `--skip-bad-rows`.
  std::string_view bad_rows{};
  /// The bytes of input in a piece that is to be written in this format. Small pieces stay in the cache.
  std::uint64_t piece_size = std::uint64_t{1} << 20;
  std::vector<FormatOption> own_options{};
  /// For a format that is only read: that of its parts, unless `--to` names another.
  const TableFormat* written_as = nullptr;
  /// The last byte of every record, in a text format whose records do not end at line ends.
  char record_closer = 0;
  /// For a format whose rows are whole files of any kind: the flag among `own_options` that chooses it. It opens all
  /// arguments in open_listed(), with folders not yet looked into, and each of its parts is a tree of files.
  std::string_view tree_flag{};
  /// The column that tells a row from all others, and stays when the row is edited.
  std::string_view name_column{};
  /// Rows that are equal in this column are identical, whatever the others say.
  std::string_view content_column{};
  /// Though it is binary, its files are compressed from outside, as text files are.
  bool takes_compression = false;

  bool is_tree() const { return !tree_flag.empty(); }
};

/// What a format offers if its records can go from file to file without being parsed. A chunk of records is a chunk
/// of plain texts, one for each row.
class RecordCopier {
 public:
  /// Whether all records of a table of this format fit under one head, with the selected columns and any new one.
  virtual bool can_copy(const Table& /*table*/, bool /*adds_column*/) const { return true; }
  /// Whether the table's records are already spelled as this format writes them when `--to` names it.
  virtual bool is_usual(const Table& table) const = 0;
  /// What stands above copied records: the table's own head or, if `usual`, a plain one.
  virtual std::string header_of(const Table& table, bool usual, const std::optional<std::string>& new_column) const = 0;
  /// The selected columns of a piece that has been scanned. With `plain_line_ends`, every record ends in LF.
  virtual Buffer read_records(const Work& work, const Table& table, const Piece& piece, bool plain_line_ends) const = 0;
  /// The bytes that give a record a new last column with this text.
  virtual std::string new_cell(const Table& table, const std::string& column, const std::string& text) const = 0;
  /// Adds cells[choices[row]], each from new_cell(), to the records of a chunk.
  virtual Buffer add_cells(const Table& table, const Buffer& records, std::span<const std::string> cells,
                           std::span<const std::uint32_t> choices) const = 0;

 protected:
  ~RecordCopier() = default;
};

/// A format has no state, lives as long as the process, and is called on any node from many threads. Failures throw
/// an Error that names the file. The reading methods are called in the order in which they stand here.
class TableFormat : public FormatTraits {
 public:
  explicit TableFormat(FormatTraits traits) : FormatTraits(std::move(traits)) {}
  virtual ~TableFormat() = default;

  /// For a format whose table is a folder: its files, in their order, if this is one. It is asked about each argument
  /// that names a folder. The inputs need a path, a name and a stamp.
  virtual std::optional<Listing> files_of_table(Work& work, const Input& folder, const ReadOptions& options) const;
  /// Makes the table of a listing that names this format as its `opener`. By default, heads are read and joined.
  virtual Table open_listed(Job& job, const Listing& listing, const ReadOptions& options) const;
  /// For a format that is kept in a zip: if `zip` is such a file, its table as text in the format `written_as`.
  /// Otherwise null. It may leave `zip.notes` for read_head(), which gets the text.
  virtual std::unique_ptr<Stream> transcribe(Work& work, Input& zip, const ReadOptions& options) const;
  /// Whether a file's first `signature_bytes` show that it has this format.
  virtual bool recognises(std::string_view /*start*/) const { return false; }
  /// Where several formats go by one name or extension: the one for a file with these first bytes.
  virtual const TableFormat* reader_of(std::string_view /*start*/, const ReadOptions& /*options*/) const {
    return this;
  }
  /// `first` is the head of an earlier file of the table, or null. The file is not empty.
  virtual FileHead read_head(const InputBytes& bytes, const ReadOptions& options, const FileHead* first) const = 0;
  /// Adapts the heads of a table's files to each other, before their columns are matched.
  virtual void align_heads(std::vector<FileHead>& /*heads*/) const {}
  /// Completes the table from the heads of all its files, once their columns have been matched by name.
  virtual void join_heads(Table& /*table*/, const std::vector<FileHead>& /*heads*/) const {}
  /// Reads all records for the columns that the heads did not show.
  virtual void find_more_columns(Job& /*job*/, Table& /*table*/) const {}
  /// Fills `table.pieces`, with about `usual_size` bytes in each.
  virtual void cut_into_pieces(Job& job, Table& table, std::uint64_t usual_size) const = 0;
  /// Reads all records of the pieces for `table.nested_fields`, if the options ask for structs and lists.
  virtual void find_nested_types(Job& /*job*/, Table& /*table*/) const {}
  /// Reads some of the files' own columns. With no `reads`, it only checks and counts the rows.
  virtual ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                                   std::span<const ColumnRead> reads) const = 0;

  /// For each of the files' own columns, a number that tells how they store it, or 0 if read_stored() cannot read it.
  /// A column whose form is also the one that a writer wants goes from file to file without being decoded.
  virtual std::vector<std::uint64_t> stored_forms(const Table& /*table*/) const { return {}; }
  /// The rows that a scanned piece keeps, in sections that only such a writer understands.
  virtual Block read_stored(const Work& /*work*/, const Table& /*table*/, const Piece& /*piece*/,
                            std::span<const std::uint32_t> /*columns*/) const {
    return {};
  }
  /// For each column of a plan, the form in which this format's writer would take it, or 0.
  virtual std::vector<std::uint64_t> wanted_forms(const WritePlan& /*plan*/) const { return {}; }

  /// Null if rows can only be written as columns.
  virtual const RecordCopier* copier() const { return nullptr; }
  /// Throws, before any work is done, if such files cannot be written. `unchanged` rows are whole copied records.
  virtual void check_can_write(bool /*unchanged*/) const {}
  /// A warning, if this format must store some of these columns under other names.
  virtual std::string warning_about_names(std::span<const std::string> /*names*/) const { return {}; }
  /// Adds the dialect and the header to a plan that writes columns.
  virtual void complete(WritePlan& /*plan*/) const {}
  /// `files` is how many are written at once.
  virtual std::unique_ptr<FormatWriter> make_writer(const WritePlan& plan, std::size_t files) const = 0;
  /// Adds, to a manifest's `read_parts_with`, the options that leave nothing to guess about files of this plan.
  virtual void add_reading_options(const WritePlan& /*plan*/, Json& /*options*/) const {}
};

/// The first is the default, which also reads the files that no format recognises.
std::vector<const TableFormat*>& all_formats();
/// Adds a format, while a program or a plugin is loaded and no job runs. Returns true, to initialise a static with.
bool register_format(const TableFormat& format);
/// The names, as in "a, b or c".
std::string format_names(bool only_written = false);

inline constexpr std::size_t signature_bytes = 512;
/// The format that recognises a file's first bytes, or null.
const TableFormat* format_of_bytes(std::string_view start);
/// A table's or a frame's `format_notes` start with the name of their format and a colon. Null if there are none.
const TableFormat* format_of_notes(std::string_view notes);
/// The format of whole files, if the options choose it. Otherwise null.
const TableFormat* tree_format_of(const ReadOptions& options);

enum class Compression : std::uint8_t { none, gzip, zstd, bzip2, xz, zip };
Compression compression_of_path(std::string_view path);
Compression compression_of_bytes(std::string_view start);

/// A format, and the compression around it.
struct FileFormat {
  const TableFormat* format = all_formats().front();
  Compression compression = Compression::none;

  /// Reads what `--to` and `--format` take. Throws a usage error that lists the formats.
  static FileFormat named(std::string_view name);
  /// By the extension, if it is that of a format.
  static std::optional<FileFormat> of_path(std::string_view path);

  const TableFormat* operator->() const { return format; }
  /// The format's name, and the compression's extension if there is one.
  std::string name() const;
  CLEAVE_SERIALIZABLE;
};

/// The extension without its dot, as it is spelled, with that of a compression. Empty if there is none.
std::string extension_of(std::string_view path);

}  // namespace cleave::core
