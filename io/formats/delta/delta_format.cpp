// A Delta table is Parquet files and a log. Each file is read in its own types, and then made to fit the table.

#include "base/serialize.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "io/formats/delta/conversion.h"
#include "io/formats/delta/snapshot.h"
#include "io/formats/delta/stored_file.h"
#include "io/listing_cache.h"
#include "io/output/writer.h"
#include "io/table/open_table.h"

namespace cleave::core {
namespace {

constexpr std::string_view version_option = "table-version";

/// From the listing to the opening.
struct ListingNotes {
  Input folder;
  Snapshot snapshot;
};

/// The `reader_notes` of the table's head.
struct TableNotes {
  std::string folder;
  /// The table's columns, named as the files know them.
  ArrowType columns;
  bool by_id = false;
  /// The fields of the first file, which most others repeat.
  Schema usual_fields;
};

/// The `reader_notes` of a file.
struct FileNotes {
  /// Unless they are the usual ones.
  std::optional<Schema> fields{};
  /// The field of each of the table's columns, or `absent`.
  std::vector<std::uint32_t> order{};
  std::string parquet_notes{};
  /// For each partition column, a chunk of one row.
  std::map<std::uint32_t, std::string> partition_values{};
  std::optional<DeletionVector> deleted{};
};

template <class Notes>
Notes notes_in(const std::string& packed) {
  return unpack<Notes>({packed, {}});
}

/// Puts a name before the messages of `body`.
auto about(const std::string& name, const auto& body) try { return body(); } catch (const Error& error) {
  throw Error(error.failure(), cat(name, ": ", error.what()));
}

void check_version(const std::string& text) {
  if (!parse_count(text)) fail_usage(option(version_option), " takes a whole number, not ", quote(text));
}

/// Of a folder, as paths are joined to it.
std::string without_last_slashes(const std::string& path) { return path.substr(0, path.find_last_not_of('/') + 1); }

Input input_of(const Input& folder, const DataFile& file, std::uint64_t version) {
  Input input;
  input.path = file.path;
  const bool is_inside =
      input.path.starts_with(folder.path + "/") && input.path.find("/../", folder.path.size()) == std::string::npos;
  input.label = input.path.substr(is_inside ? folder.path.size() + 1 : input.path.rfind('/') + 1);
  input.name = is_inside ? cat(folder.name, "/", input.label) : input.path;
  const FileInfo info = file_system_of(input.path).stat(input.path);
  if (info.kind != FileInfo::file) {
    fail(printable(input.name), " is missing or cannot be read, but version ", version,
         " of its Delta Lake table needs it; VACUUM removes the files of old versions");
  }
  if (info.stamp.size != file.size || file.size == 0)
    fail(printable(input.name), " is damaged or cut off: it has ", info.stamp.size, " bytes, but the log says ",
         file.size);
  input.stamp = info.stamp;
  return input;
}

std::vector<Input> inputs_of(const Input& folder, const Snapshot& snapshot) {
  std::set<std::string> parents;
  for (const DataFile& file : snapshot.files) {
    about(printable(folder.name), [&] { return checked_path(folder.path, file.path); });
    parents.insert(file.path.substr(0, file.path.rfind('/')));
  }
  // On a store, one listing tells of a thousand files.
  ListingCache cache;
  cache.list({parents.begin(), parents.end()});
  std::vector<Input> inputs;
  inputs.reserve(snapshot.files.size());
  for (const DataFile& file : snapshot.files) inputs.push_back(input_of(folder, file, snapshot.version));
  return inputs;
}

/// Makes the table of a snapshot, file by file.
class Opener {
 public:
  Opener(const ListingNotes& listed, Table& table) : table_(table) {
    const Snapshot& snapshot = listed.snapshot;
    const auto columns_by = [&](ColumnMapping mapping) {
      return about(printable(listed.folder.name), [&] { return parse_delta_schema(snapshot.schema, mapping); });
    };
    logical_ = columns_by(ColumnMapping::none);
    physical_ = columns_by(std::min(snapshot.mapping, ColumnMapping::physical_name));
    notes_.folder = listed.folder.path;
    notes_.columns = columns_by(snapshot.mapping);
    notes_.by_id = snapshot.mapping == ColumnMapping::id;
    if (logical_.children.size() > most_columns)
      fail(printable(listed.folder.name), " has more than ", with_commas(most_columns), " columns");
    is_partition_.resize(logical_.children.size());
    for (const std::string& name : snapshot.partition_columns) {
      const auto column = find_member(logical_, name, false);
      if (!column)
        fail(printable(listed.folder.name), " is partitioned by ", quote(name), ", which is not in its schema");
      is_partition_[*column] = true;
    }
  }

  void add(Input input, FileHead head, const DataFile& logged) {
    if (table_.files.empty()) {
      notes_.usual_fields = head.schema;
      table_.head.format_notes = without_arrow_metadata(head.format_notes);
    }
    FileNotes own;
    own.parquet_notes = head.reader_notes;
    own.deleted = logged.deleted;
    if (head.schema != notes_.usual_fields) own.fields = head.schema;
    about(printable(input.name), [&] {
      if (table_.files.empty()) usual_order_ = match_fields(head.schema);
      own.order = own.fields ? match_fields(head.schema) : usual_order_;
      own.partition_values = partition_values(logged);
    });
    TableFile file;
    file.fields = static_cast<std::uint32_t>(logical_.children.size());
    file.input = std::move(input);
    file.groups = std::move(head.groups);
    file.reader_notes = pack(own).head;
    table_.files.push_back(std::move(file));
  }

  void finish() {
    for (const ArrowType& column : logical_.children) {
      table_.add_column(column.name, ColumnOrigin::file);
      table_.head.schema.push_back(column.field());
    }
    table_.head.reader_notes = pack(notes_).head;
  }

 private:
  std::vector<std::uint32_t> match_fields(const Schema& fields) {
    const ArrowType stored = ArrowType::of(fields, {});
    std::vector<std::uint32_t> order(logical_.children.size(), TableFile::absent);
    for (std::size_t column = 0; column < order.size(); ++column) {
      if (is_partition_[column]) continue;
      const ArrowType& wanted = notes_.columns.children[column];
      const auto field = find_member(stored, wanted.name, notes_.by_id);
      if (!field || stored.children[*field].is_nullable()) logical_.children[column].flags |= ARROW_FLAG_NULLABLE;
      if (!field) continue;
      order[column] = *field;
      about("column " + quote(logical_.children[column].name),
            [&] { return Conversion(stored.children[*field], wanted, notes_.by_id); });
    }
    return order;
  }

  std::map<std::uint32_t, std::string> partition_values(const DataFile& logged) {
    std::map<std::uint32_t, std::string> chunks;
    for (std::uint32_t column = 0; column < is_partition_.size(); ++column) {
      if (!is_partition_[column]) continue;
      ArrowType& type = logical_.children[column];
      const auto value = std::ranges::find_if(logged.partition_values, [&](const auto& each) {
        return lower(each.first) == lower(physical_.children[column].name);
      });
      const std::string text = value == logged.partition_values.end() ? "" : value->second;
      if (text.empty()) type.flags |= ARROW_FLAG_NULLABLE;
      chunks[column] = parse_partition_value(text, {type.name, type.data_type()}).view();
    }
    return chunks;
  }

  Table& table_;
  ArrowType logical_;
  ArrowType physical_;
  std::vector<bool> is_partition_;
  std::vector<std::uint32_t> usual_order_;
  TableNotes notes_;
};

/// The file as the Parquet format knows it.
TableFile stored_file(const TableFile& file, const FileNotes& notes, const Schema& fields) {
  TableFile stored = file;
  stored.fields = static_cast<std::uint32_t>(fields.size());
  stored.reader_notes = notes.parquet_notes;
  return stored;
}

/// Likewise, as one of a table with the Delta table's columns.
TableFile in_table_order(const TableFile& file, const FileNotes& notes) {
  TableFile stored = file;
  stored.order = notes.order;
  stored.reader_notes = notes.parquet_notes;
  return stored;
}

/// Some of the table's columns in one row group, without its deleted rows.
Block read_group(const Work& work, const Table& table, const Piece& piece, std::span<const std::uint32_t> columns,
                 PieceReport& report) {
  const TableFile& file = table.files[piece.file];
  const auto whole = notes_in<TableNotes>(table.head.reader_notes);
  const auto own = notes_in<FileNotes>(file.reader_notes);
  const Schema& fields = own.fields ? *own.fields : whole.usual_fields;
  std::vector<std::uint32_t> wanted;
  for (const std::uint32_t column : columns) {
    if (own.order[column] != TableFile::absent) wanted.push_back(own.order[column]);
  }
  const ParsedPiece stored = read_stored_fields(work, fields, stored_file(file, own, fields), piece.begin, wanted);
  report = {.begin = piece.begin, .end = piece.end, .rows = stored.report.rows};

  std::optional<Array<std::uint32_t>> kept;
  if (own.deleted) {
    std::uint64_t first = 0;
    for (const RowGroup& earlier : std::span(file.groups).first(piece.begin)) first += earlier.rows.value();
    kept = about(printable(file.input.name), [&] { return own.deleted->kept_rows(whole.folder, first, report.rows); });
    report.rows = kept->size();
  }

  Block chunks;
  auto next = stored.chunks.begin();
  for (const std::uint32_t column : columns) {
    const Field& field = table.head.schema[column];
    if (own.order[column] == TableFile::absent) {
      const auto value = own.partition_values.find(column);
      const Buffer one =
          value != own.partition_values.end() ? Buffer::copy_of(value->second) : parse_partition_value("", field);
      chunks.push_back(take(one, Array<std::uint32_t>(report.rows, 0)));
      continue;
    }
    const Buffer chunk = kept ? take(*next++, *kept) : *next++;
    const ArrowType type = ArrowType::of(fields[own.order[column]]);
    chunks.push_back(about(cat(printable(file.input.name), ", column ", quote(field.name)),
                           [&] { return Conversion(type, whole.columns.children[column], whole.by_id).apply(chunk); }));
  }
  return chunks;
}

class DeltaFormat final : public TableFormat {
 public:
  explicit DeltaFormat(const TableFormat& parquet) : TableFormat({.name = "delta"}), parquet_(parquet) {
    is_binary = is_typed = true;
    written_as = &parquet;
    own_options.push_back({.name = version_option,
                           .placeholder = "N",
                           .help = "read this version of a Delta Lake table, and not the latest",
                           .check = check_version,
                           .pins_version = true});
  }

  std::optional<Listing> files_of_table(Work& work, const Input& given, const ReadOptions& options) const override {
    ListingNotes listed;
    Input& folder = listed.folder;
    folder.path = without_last_slashes(given.path);
    folder.name = without_last_slashes(given.name);
    if (file_system_of(given.path).stat(cat(folder.path, "/", delta_log_folder)).kind != FileInfo::folder)
      return std::nullopt;
    const std::string* version = options.format_option(version_option);
    listed.snapshot = Snapshot::read(work, folder, version != nullptr ? parse_count(*version) : std::nullopt, parquet_);

    const Snapshot& snapshot = listed.snapshot;
    Listing listing;
    listing.inputs = inputs_of(folder, snapshot);
    // A table needs a file, and all there is to one without rows is in its log.
    if (snapshot.files.empty()) listing.inputs.push_back(snapshot.last_entry);
    for (Input& input : listing.inputs) {
      input.format = {&parquet_};
      input.is_prepared = true;
    }
    listing.opener = FileFormat{this};
    listing.notes = pack(listed).head;
    return listing;
  }

  Table open_listed(Job& job, const Listing& listing, const ReadOptions& options) const override {
    const auto listed = notes_in<ListingNotes>(listing.notes);
    const Snapshot& snapshot = listed.snapshot;
    Table table;
    table.format = {this};
    table.options = options;
    if (options.format_option(version_option) == nullptr)
      table.options.format_options.emplace_back(version_option, cat(snapshot.version));
    table.leading_label = listing.inputs.front().label;
    table.head.header_is_certain = true;

    Opener opener(listed, table);
    if (snapshot.files.empty()) {
      opener.add(listing.inputs.front(), {}, {});
    } else {
      auto [inputs, heads, early_pieces] = read_heads(job, listing.inputs, options);
      for (std::size_t i = 0; i < inputs.size(); ++i)
        opener.add(std::move(inputs[i]), std::move(heads[i]), snapshot.files[i]);
    }
    opener.finish();
    return table;
  }

  FileHead read_head(const InputBytes& bytes, const ReadOptions& /*options*/,
                     const FileHead* /*first*/) const override {
    fail(printable(bytes.input().name), " is a file, but a Delta Lake table is the folder that holds ",
         delta_log_folder, "; name that, or say what the file is with ", option("format"));
  }

  /// Parquet cuts each run of files that have the same fields.
  void cut_into_pieces(Job& job, Table& table, std::uint64_t usual_size) const override {
    const auto whole = notes_in<TableNotes>(table.head.reader_notes);
    std::vector<FileNotes> notes;
    notes.reserve(table.files.size());
    for (const TableFile& file : table.files) notes.push_back(notes_in<FileNotes>(file.reader_notes));
    const bool has_deleted_rows =
        std::ranges::any_of(notes, [](const FileNotes& own) { return own.deleted.has_value(); });
    for (std::uint32_t first = 0, end = 0; first < notes.size(); first = end) {
      const Schema fields = notes[first].fields.value_or(whole.usual_fields);
      Table stored = table_of_stored(parquet_, fields);
      stored.options.chunk_size = table.options.chunk_size;
      stored.nodes = table.nodes;
      for (; end < notes.size() && notes[end].fields == notes[first].fields; ++end)
        stored.files.push_back(stored_file(table.files[end], notes[end], fields));
      // Parquet would count deleted rows among those that are enough.
      if (!has_deleted_rows) stored.options.enough_lines = table.options.enough_lines;
      parquet_.cut_into_pieces(job, stored, usual_size);
      table.nodes = stored.nodes;
      for (std::uint32_t file = first; file < end; ++file)
        table.files[file].groups = std::move(stored.files[file - first].groups);
      for (Piece& piece : stored.pieces) table.pieces.emplace_back(std::move(piece)).file += first;
    }
  }

  ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                           std::span<const ColumnRead> reads) const override {
    return read_typed_columns(table, piece, reads, [&](std::span<const std::uint32_t> columns, PieceReport& report) {
      return read_group(work, table, piece, columns, report);
    });
  }

  /// A form includes the types, so a column that is written in its stored form needs no conversion.
  std::vector<std::uint64_t> stored_forms(const Table& table) const override {
    const auto whole = notes_in<TableNotes>(table.head.reader_notes);
    Table stored = table_of_stored(parquet_, table.head.schema);
    for (const TableFile& file : table.files) {
      const auto own = notes_in<FileNotes>(file.reader_notes);
      if (own.deleted || whole.by_id) return {};
      stored.files.push_back(in_table_order(file, own));
    }
    return parquet_.stored_forms(stored);
  }

  Block read_stored(const Work& work, const Table& table, const Piece& piece,
                    std::span<const std::uint32_t> columns) const override {
    const TableFile& file = table.files[piece.file];
    Table stored;
    stored.files.push_back(in_table_order(file, notes_in<FileNotes>(file.reader_notes)));
    Piece own = piece;
    own.file = 0;
    return parquet_.read_stored(work, stored, own, columns);
  }

  std::unique_ptr<FormatWriter> make_writer(const WritePlan& /*plan*/, std::size_t /*files*/) const override {
    fail(name, " is only read");
  }

 private:
  const TableFormat& parquet_;
};

}  // namespace

const TableFormat* delta_format(const TableFormat& parquet) { return new DeltaFormat(parquet); }

}  // namespace cleave::core
