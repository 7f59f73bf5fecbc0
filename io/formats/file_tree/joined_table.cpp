#include "io/formats/file_tree/joined_table.h"

#include <filesystem>

#include "base/key_table.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "frame/join.h"
#include "frame/value_text.h"
#include "io/table/open_table.h"
#include "io/table/scan.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t absent = UINT32_MAX;

/// A manifest records only the table's name, so it is also looked for in the folder and beside it.
std::string find_table(Job& job, const std::string& given, const Root& root) {
  if (!file_system_of(given).is_local() || is_own_descriptor(given) || stat_file(given).is_taken()) return given;
  for (const std::string& other : {root.name + given, cat(root.name, "../", given)}) {
    if (stat_file(other).kind != FileInfo::file) continue;
    job.observer().note(cat("took ", option("join", printable(other))));
    return other;
  }
  return given;
}

/// The options that say how to read a table can only mean this one.
ReadOptions reading_of_table(ReadOptions options) {
  const TableFormat& own = *tree_format_of(options);
  if (options.format && options.format->format == &own) options.format.reset();
  std::erase_if(options.format_options, [&](const auto& given) {
    return std::ranges::count(own.own_options, given.first, &FormatOption::name) > 0;
  });
  options.named_columns.clear();
  options.columns.clear();
  options.where.clear();
  options.enough_lines = 0;
  options.is_lenient = true;
  return options;
}

std::string name_of_shares(const Table& table) {
  const std::string name = fs::path(table.leading_label).filename();
  const std::string extension = extension_of(name);
  const std::string stem = name.substr(0, name.size() - (extension.empty() ? 0 : extension.size() + 1));
  const bool is_fit = !stem.empty() && !stem.starts_with('.') && !table.files.front().input.is_stream;
  return cat(is_fit ? stem : "metadata", ".", part_extension(&table, std::nullopt));
}

/// What a table may know a file by.
enum class Naming : std::uint8_t { path, name, stem, path_without_extension };

std::string_view key_of(const ListedFile& file, Naming naming) {
  if (naming == Naming::path) return file.path;
  if (naming == Naming::name) return file.name();
  if (naming == Naming::stem) return file.stem();
  return file.path.substr(0, file.path.size() - file.name().size() + file.stem().size());
}

/// The rows of files, by one naming.
class FileIndex {
 public:
  FileIndex(const FileRows& rows, Naming naming) : takes_folders_(naming != Naming::name && naming != Naming::stem) {
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      for (const ListedFile& file : rows.of(row)) {
        const std::uint32_t id = keys_.intern(key_of(file, naming));
        if (id == found_.size()) found_.push_back({row, absent});
        if (found_[id].row != row) found_[id].other_row = row;
      }
    }
  }

  struct Found {
    std::uint32_t row = absent;
    std::uint32_t other_row = absent;
  };

  /// A path may start with "./", or with any folders that end in `own_folder`. If that is empty, with any at all.
  Found find(std::string_view key, std::string_view own_folder) const {
    for (std::size_t begin = 0;;) {
      const std::string_view above = key.substr(0, begin);
      const std::string_view rest = key.substr(begin);
      std::uint32_t id = KeyTable::absent;
      if (begin == 0 || above == "./" || cat("/", above).ends_with(own_folder)) keys_.find({&rest, 1}, &id);
      if (id != KeyTable::absent) return found_[id];
      begin = key.find('/', begin) + 1;
      if (begin == 0 || !takes_folders_) return {};
    }
  }

 private:
  bool takes_folders_;
  KeyTable keys_;
  Array<Found> found_;
};

Array<FileIndex::Found> find_by_best_naming(const FileRows& rows, std::span<const std::string_view> keys,
                                            std::string_view own_folder) {
  Array<FileIndex::Found> best(keys.size(), {});
  std::size_t most = 0;
  for (const Naming naming : {Naming::path, Naming::name, Naming::stem, Naming::path_without_extension}) {
    if (most == keys.size()) break;
    const FileIndex index(rows, naming);
    Array<FileIndex::Found> found;
    for (const std::string_view key : keys) found.push_back(index.find(key, own_folder));
    const std::size_t count = keys.size() - std::ranges::count(found, absent, &FileIndex::Found::row);
    if (count <= most) continue;
    most = count;
    best = std::move(found);
  }
  return best;
}

void pack_cell(const Values& values, std::size_t row, Array<char>& out) {
  std::string_view bytes;
  if (values.storage == Storage::bytes) bytes = values.texts[row];
  if (values.storage == Storage::integers)
    bytes = {reinterpret_cast<const char*>(&values.integers[row]), sizeof(std::int64_t)};
  if (values.storage == Storage::floats) bytes = {reinterpret_cast<const char*>(&values.floats[row]), sizeof(double)};
  const std::uint32_t length = values.is_null(row) ? absent : static_cast<std::uint32_t>(bytes.size());
  std::memcpy(out.extend(sizeof length), &length, sizeof length);
  if (length != absent) out.append(bytes);
}

/// Takes the first cell off each row.
Values unpack_column(Storage storage, std::span<std::string_view> rows) {
  Values values{storage};
  values.resize(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto length = load_unaligned<std::uint32_t>(rows[row].data());
    const std::string_view bytes = rows[row].substr(sizeof length, length == absent ? 0 : length);
    rows[row].remove_prefix(sizeof length + bytes.size());
    if (length == absent) {
      values.set_null(row);
    } else if (storage == Storage::bytes) {
      values.texts[row] = bytes;
    } else if (storage == Storage::integers) {
      values.integers[row] = load_unaligned<std::int64_t>(bytes.data());
    } else {
      values.floats[row] = load_unaligned<double>(bytes.data());
    }
  }
  return values;
}

}  // namespace

std::optional<JoinedTable> JoinedTable::open(Job& job, std::span<const Root> roots, const ReadOptions& options,
                                             NodeId reader) {
  const std::string* given = options.format_option("join");
  if (given == nullptr) return std::nullopt;
  JoinedTable joined;
  joined.is_per_folder = options.format_option("per-folder") != nullptr;
  std::vector<std::string> paths;
  for (const Root& root : roots)
    paths.push_back(joined.is_per_folder ? root.name + *given : find_table(job, *given, root));
  Table& table = joined.table;
  table = open_table(job, paths, reading_of_table(options));
  if (std::ranges::count(table.nodes, reader) == 0)
    fail_usage("the node that lists the files cannot read ", option("join", printable(*given)), "; add ",
               flag("upload"));
  if (joined.is_per_folder && table.files.size() != roots.size())
    fail_usage("with ", flag("per-folder"), ", ", option("join"), " names one file in each folder");
  find_all_columns(job, table);
  joined.share_name = name_of_shares(table);

  const std::string* on = options.format_option("join-on");
  if (on == nullptr || !match_column(table.names(), *on)) {
    fail_usage(option("join-on"), " must name the column of ", printable(*given),
               " that holds the files' paths, names or stems", choices_for(on != nullptr ? *on : "", table.names()));
  }
  const std::uint32_t key = find_column(table.names(), *on);
  joined.key = std::ranges::find(table.selected, key) - table.selected.begin();
  std::vector<ColumnRead> reads = selected_reads(table, true, false);
  reads.push_back({.column = key, .as_spelled = true});
  cut_into_pieces(job, table, frame_chunk_size);
  table.takes_checksums = true;
  joined.frame = scan_table(job, table, std::move(reads), Keep::while_room).frame;
  return joined;
}

WritePlan JoinedTable::share_plan() const {
  const FileFormat format = table.format->written_as != nullptr ? FileFormat{table.format->written_as} : table.format;
  if (can_copy_records(table, std::nullopt, false)) return WritePlan::of_records(table, format, false, std::nullopt);
  return WritePlan::of_columns(format, {columns().begin(), columns().end()}, frame.format_notes);
}

JoinedRows::JoinedRows(const Work& work, const JoinedTable& joined, const Block& chunks)
    : joined_(joined), key_bytes_(0) {
  const Table& table = joined.table;
  const Schema& schema = joined.frame.schema;
  const bool copies_records = can_copy_records(table, std::nullopt, false);
  auto next = chunks.begin();
  for (const Piece& piece : table.pieces) {
    Block& block = blocks_.emplace_back(next, next + std::ssize(schema));
    next += std::ssize(schema);
    if (copies_records) block.push_back(table.format->copier()->read_records(work, table, piece, false));
    file_of_row_.resize(file_of_row_.size() + piece.rows.value(), piece.file);
  }
  if (copies_records) records_.push_back(decode_column(blocks_, schema.size(), Storage::bytes));
  for (std::size_t column = 0; column < schema.size(); ++column)
    columns_.push_back(decode_column(blocks_, column, schema[column].type.storage()));

  Array<std::size_t> ends;
  for (std::size_t row = 0; row < file_of_row_.size(); ++row) {
    if (!columns_.back().is_null(row)) append_text(schema.back().type, columns_.back(), row, key_bytes_);
    ends.push_back(key_bytes_.size());
  }
  // Tables that were made on Windows.
  std::ranges::replace(key_bytes_, '\\', '/');
  for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++])
    keys_.push_back(view_of(key_bytes_).substr(begin, ends[row] - begin));
  columns_.pop_back();
  for (Values& column : columns_) {
    column.resize(none() + 1);
    column.set_null(none());
  }
}

Array<std::uint32_t> JoinedRows::match(const FileRows& rows, std::uint32_t root_number, const Root& root,
                                       Remarks& remarks) const {
  const auto own = joined_.is_per_folder ? std::ranges::equal_range(file_of_row_, root_number)
                                         : std::ranges::subrange(file_of_row_.begin(), file_of_row_.end());
  const std::size_t first = own.begin() - file_of_row_.begin();
  const auto keys = std::span(keys_).subspan(first, own.size());
  const std::string table = printable(joined_.table.files[joined_.is_per_folder ? root_number : 0].input.name);
  // A part's share still spells the paths of the source.
  const std::string own_folder =
      joined_.is_per_folder ? ""
                            : cat("/", fs::path(root.path).lexically_normal().parent_path().filename().native(), "/");
  const Array<FileIndex::Found> found = find_by_best_naming(rows, keys, own_folder);
  const auto shown = [&](std::size_t row) { return cat(root.name, rows.of(row).front().path); };

  Array<std::uint32_t> matches(rows.size(), none());
  Cases without_file;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto [row, other_row] = found[i];
    if (row == absent) {
      without_file.add(quote(keys[i]));
    } else if (other_row != absent) {
      fail(quote(keys[i]), " in ", table, " fits both ", printable(shown(row)), " and ", printable(shown(other_row)),
           "; list whole paths, or make one row of such files with ", option("together", "stem"));
    } else if (std::exchange(matches[row], first + i) != none()) {
      fail(table, " has more than one row for ", printable(shown(row)), "; ", option("join"),
           " takes one row for each file");
    }
  }
  Cases without_row;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (matches[row] == none()) without_row.add(shown(row));
  }
  if (!joined_.is_per_folder && without_row.count == rows.size() && rows.size() > 0) {
    fail("no row of ", table, " fits the path, name or stem of a file, such as ", printable(without_row.example),
         keys.empty() ? "" : "; its first key is " + quote(keys.front()));
  }
  if (without_row.count > 0) remarks.warnings.push_back(without_row.text("file", " without a row in " + table));
  if (without_file.count > 0)
    remarks.warnings.push_back(without_file.text("row", cat(" of ", table, " without a file")));
  return matches;
}

Buffer JoinedRows::column(std::size_t number, std::span<const std::uint32_t> rows) const {
  return encode(columns_[number].gather(rows));
}

void JoinedRows::pack(std::uint32_t row, Array<char>& out) const {
  if (row == none()) return;
  for (const Values& column : records_.empty() ? columns_ : records_) pack_cell(column, row, out);
}

Block unpack_joined_rows(const WritePlan& plan, std::vector<std::string_view> rows) {
  if (plan.copies_records) return {encode_plainly(unpack_column(Storage::bytes, rows).texts)};
  Block chunks;
  for (const Field& field : plan.schema) chunks.push_back(encode(unpack_column(field.type.storage(), rows)));
  return chunks;
}

}  // namespace cleave::core
