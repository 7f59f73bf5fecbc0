#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "io/formats/file_tree/file_tree.h"
#include "io/formats/file_tree/joined_table.h"
#include "io/formats/file_tree/path_pattern.h"
#include "io/formats/file_tree/together.h"
#include "io/text/records_builder.h"
#include "io/tree.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

/// A group is also what one thread hashes or copies in one go.
constexpr std::size_t most_group_rows = 512;
constexpr std::uint64_t usual_group_bytes = std::uint64_t{8} << 20;

struct Selected {
  Root root;
  /// The files and folders that were named, relative to the root.
  std::vector<std::string> paths;
};

std::string as_folder(std::string path) { return path.empty() || path.ends_with('/') ? std::move(path) : path + "/"; }

std::string without_slashes(const std::string& path) { return path.substr(0, path.find_last_not_of('/') + 1); }

/// Paths start at the deepest folder that holds all arguments, as the labels of inputs do.
Selected below_common_folder(std::span<const Input> inputs) {
  Selected all;
  for (const Input& input : inputs) {
    const std::string label = without_slashes(input.label);
    all.paths.push_back(label == "." ? "" : label);
  }
  const Input& first = inputs.front();
  const std::string& label = all.paths.front();
  if (label.empty()) {
    all.root = {as_folder(first.path), as_folder(first.name)};
    return all;
  }
  const bool is_local = file_system_of(first.path).is_local();
  const std::string path = without_slashes(is_local ? fs::path(first.path).lexically_normal().native() : first.path);
  const std::string name = without_slashes(first.name);
  all.root.path = path.substr(0, path.size() - label.size());
  all.root.name = cat("/", name).ends_with("/" + label) ? name.substr(0, name.size() - label.size()) : all.root.path;
  return all;
}

std::vector<Selected> select(std::span<const Input> inputs, const ReadOptions& options) {
  const bool is_per_folder = options.format_option("per-folder") != nullptr;
  std::vector<Selected> each;
  for (const Input& input : inputs) {
    if (input.is_stream)
      fail_usage(flag("files"), " takes folders and files, but ", printable(input.name), " is a stream");
    if (&file_system_of(input.path) != &file_system_of(inputs.front().path) && !is_per_folder)
      fail_usage(printable(input.name), " and ", printable(inputs.front().name), " lie in no common folder");
    if (is_per_folder) each.push_back({{as_folder(input.path), as_folder(input.name)}, {""}});
  }
  return is_per_folder ? each : std::vector{below_common_folder(inputs)};
}

/// Stores the rows of one root in groups.
class GroupStore {
 public:
  GroupStore(const Work& work, const ReadOptions& options, const JoinedRows* joined, std::size_t joined_columns)
      : work_(work), options_(options), joined_(joined), joined_columns_(joined_columns) {
    if (const std::string* fields = options.format_option("fields")) pattern_ = PathPattern::compile(*fields);
  }

  std::vector<RowGroup> store(std::uint32_t root_number, const Root& root, const FileRows& rows,
                              std::span<const std::uint32_t> matches) const {
    const std::uint64_t limit = options_.chunk_size > 0 ? options_.chunk_size : usual_group_bytes;
    std::vector<RowGroup> groups;
    for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
      work_.throw_if_cancelled();
      std::uint64_t bytes = 0;
      for (; end < rows.size() && end - begin < most_group_rows; ++end) {
        for (const ListedFile& file : rows.of(end)) bytes += file.size;
        if (bytes > limit && end > begin) break;
      }
      Block block(first_column_section);
      block[records_section] = records(root_number, rows, {begin, end}, matches);
      for (std::size_t column = 0; column < joined_columns_; ++column)
        block.push_back(joined_->column(column, matches.subspan(begin, end - begin)));
      if (pattern_) add_fields(root, rows, {begin, end}, block);
      groups.push_back({.rows = end - begin, .stored = work_.spill()->store(block)});
    }
    return groups;
  }

 private:
  Buffer records(std::uint32_t root, const FileRows& rows, Range range, std::span<const std::uint32_t> matches) const {
    RecordsBuilder out(0);
    FileRow record{root};
    for (std::size_t row = range.begin; row < range.end; ++row) {
      record.files.assign(rows.of(row).begin(), rows.of(row).end());
      record.append_to(out.bytes);
      if (joined_ != nullptr) joined_->pack(matches[row], out.bytes);
      out.end_record({});
    }
    return std::move(out).finish();
  }

  void add_fields(const Root& root, const FileRows& rows, Range range, Block& block) const {
    std::vector<std::string_view> found(pattern_->names().size());
    std::vector<RecordsBuilder> fields;
    while (fields.size() < found.size()) fields.emplace_back(0);
    Array<std::uint32_t> unmatched;
    for (std::size_t row = range.begin; row < range.end; ++row) {
      const bool matches = pattern_->search(rows.of(row).front().path, found);
      // A condition may yet leave the file out.
      if (!matches && options_.where.empty()) fail_unmatched(root, rows.of(row).front());
      unmatched.push_back(matches ? 0 : 1);
      for (std::size_t i = 0; i < fields.size(); ++i) fields[i].end_record(matches ? found[i] : "");
    }
    block[unmatched_section] = encode_ids(unmatched, 1);
    for (RecordsBuilder& field : fields) block.push_back(std::move(field).finish());
  }

  const Work& work_;
  const ReadOptions& options_;
  const JoinedRows* joined_;
  std::size_t joined_columns_;
  std::unique_ptr<PathPattern> pattern_;
};

struct ListedRoot {
  std::vector<RowGroup> groups;
  /// The bytes of its files, and a checksum of their paths and sizes.
  Written listing;
};

struct ListedRoots {
  std::vector<ListedRoot> roots;
  Remarks remarks;
  std::string share_path;
  std::vector<std::string> linked_paths;
};

struct ListFiles {
  static constexpr std::string_view name = "io.list_files";

  std::vector<Selected> selected;
  ReadOptions options;
  std::optional<JoinedTable> joined;

  std::vector<Need> needs(std::size_t /*item*/) const {
    std::vector<Need> all;
    for (std::size_t chunk = 0; joined && chunk < joined->frame.homes.size(); ++chunk)
      all.push_back(joined->frame.need(chunk));
    return all;
  }

  ListedRoots map(Work& work, std::size_t /*item*/, const Block& chunks) const {
    std::optional<JoinedRows> joined_rows;
    if (joined) joined_rows.emplace(work, *joined, chunks);
    const GroupStore store(work, options, joined_rows ? &*joined_rows : nullptr, joined ? joined->columns().size() : 0);
    ListedRoots listed;
    for (std::uint32_t number = 0; number < selected.size(); ++number) {
      const auto& [root, paths] = selected[number];
      Walk walk(work, root);
      for (const std::string& path : paths) walk.add(path);
      Array<ListedFile> files = walk.finish(listed.remarks);
      std::ranges::move(walk.linked_paths(), std::back_inserter(listed.linked_paths));
      if (joined) listed.share_path = leave_out_table(number, files);
      if (!joined) tell_of_table(root, files, listed.remarks);
      Written listing;
      for (const ListedFile& file : files) add_share(listing, share_by_stamp(file.path, {file.size}));
      const FileRows rows = options.format_option("together") != nullptr
                                ? row_for_each_stem(std::move(files), listed.remarks)
                                : row_for_each_file(std::move(files));
      const auto matches =
          joined_rows ? joined_rows->match(rows, number, root, listed.remarks) : Array<std::uint32_t>();
      listed.roots.push_back({store.store(number, root, rows, matches), listing});
    }
    return listed;
  }

  /// The joined table is no row, and its shares take its place in the parts. Returns their path.
  std::string leave_out_table(std::uint32_t number, Array<ListedFile>& files) const {
    const std::string& root = selected[number].root.path;
    const auto real = [](const std::string& path) { return fs::path(file_system_of(path).real_path(path)); };
    std::set<std::string, std::less<>> own;
    for (const TableFile& file : joined->table.files) {
      const fs::path path = file.input.path;
      const std::string inside = (real(path.parent_path()) / path.filename()).lexically_relative(real(root));
      if (!file.input.is_stream && !inside.empty() && !inside.starts_with('.') &&
          inside.find("/.") == std::string::npos)
        own.insert(inside);
    }
    std::string share = fs::path(own.empty() ? "" : *own.begin()).parent_path() / joined->share_name;
    own.insert(share);
    files.resize(
        std::remove_if(files.begin(), files.end(), [&](const ListedFile& file) { return own.contains(file.path); }) -
        files.begin());
    return share;
  }

  static void tell_of_table(const Root& root, std::span<const ListedFile> files, Remarks& remarks) {
    Cases tables;
    for (const ListedFile& file : files) {
      if (file.folder().empty() && tables.count < 4 && FileFormat::of_path(file.path)) tables.add(file.path);
    }
    if (tables.count == 0 || tables.count >= std::min<std::size_t>(4, files.size())) return;
    remarks.warnings.push_back(cat(printable(root.name + tables.example),
                                   " is a row like any other file, and goes whole to one part; ", option("join"),
                                   " would add its columns, and give each part its share"));
  }
};

void add_typed_column(Table& table, Field field, ColumnOrigin origin = ColumnOrigin::file) {
  table.add_column(field.name, origin);
  table.head.schema.push_back(std::move(field));
}

void add_columns(Table& table, const std::optional<JoinedTable>& joined) {
  for (const char* name : {"path", "folder", "name", "stem", "ext"}) add_typed_column(table, {name, {Type::text}});
  add_typed_column(table, {"bytes", {Type::integer}});
  add_typed_column(table, {"content", {Type::binary}}, ColumnOrigin::costly);
  if (table.options.format_option("together") != nullptr) {
    add_typed_column(table, {"files", {Type::integer}});
    add_typed_column(table, {std::string(partners_column), {Type::text}});
  }
  CLEAVE_ASSERT(table.names().size() == count_own_columns(table.options));

  std::vector<std::string> fields;
  if (const std::string* pattern = table.options.format_option("fields"))
    fields = PathPattern::compile(*pattern)->names();
  std::vector<std::string> taken = table.names();
  for (const std::string& name : fields) {
    if (std::ranges::count(taken, name) > 0)
      fail_usage("there is already a column ", quote(name), "; give that group of ", option("fields"), " another name");
    taken.push_back(name);
  }
  const std::span<const Field> columns = joined ? joined->columns() : std::span<const Field>();
  for (const Field& field : columns) taken.push_back(field.name);
  const std::vector<std::string> unique = unique_names(taken);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Field field = columns[i];
    field.name = unique[unique.size() - columns.size() + i];
    // A key that is called `path` or `name` adds nothing.
    const bool is_idle = i == joined->key && field.name != columns[i].name;
    add_typed_column(table, std::move(field), is_idle ? ColumnOrigin::costly : ColumnOrigin::file);
  }
  // These have no declared type, and get theirs as the cells of a text file do.
  for (const std::string& name : fields) table.add_column(name, ColumnOrigin::file);
}

void tell_of_renamed_columns(const Table& table, const JoinedTable& joined, Observer& observer) {
  for (std::size_t i = 0, column = count_own_columns(table.options); i < joined.columns().size(); ++i, ++column) {
    if (i == joined.key || table.names()[column] == joined.columns()[i].name) continue;
    observer.warn(cat("the files have a column ", quote(joined.columns()[i].name), " of their own, so that of ",
                      printable(joined.table.leading_label), " is called ", quote(table.names()[column])));
  }
}

Json reading_of_parts(const ReadOptions& options, const TreeNotes& notes) {
  Json reading{{"files", true}, {"per_folder", true}};
  for (const char* name : {"fields", "together"}) {
    if (const std::string* value = options.format_option(name)) reading[name] = *value;
  }
  for (const auto& [column, type] : options.types) reading["type"].push_back(cat(column, "=", name_of(type)));
  if (!options.nulls.empty()) reading["null"] = options.nulls;
  if (!options.date_format.empty()) reading["date_format"] = options.date_format;
  if (options.decimal_comma) reading["decimal_comma"] = true;
  if (!notes.share) return reading;
  reading["join"] = notes.share_path;
  reading["join_on"] = *options.format_option("join-on");
  notes.share->format->add_reading_options(*notes.share, reading);
  return reading;
}

TableFile file_for(const Root& root, ListedRoot listed, const Table& table, NodeId node) {
  TableFile file;
  file.input.path = root.path;
  file.input.name = root.name;
  file.input.label = fs::path(root.path).lexically_normal().parent_path().filename();
  file.input.node = node;
  file.input.format = table.format;
  file.input.is_spooled = true;
  file.input.content = listed.listing;
  file.groups = std::move(listed.groups);
  return file;
}

}  // namespace

std::uint32_t count_own_columns(const ReadOptions& options) {
  const FileColumn last = options.format_option("together") != nullptr ? FileColumn::partners : FileColumn::content;
  return static_cast<std::uint32_t>(last) + 1;
}

TreeNotes TreeNotes::of(const std::string& packed) { return unpack<TreeNotes>({packed, {}}); }

std::string TreeNotes::packed() const { return pack(*this).head; }

Table open_file_tree(Job& job, const Listing& listing, const ReadOptions& options) {
  const NodeId reader = listing.inputs.front().node;
  const std::vector<Selected> selected = select(listing.inputs, options);
  TreeNotes notes;
  for (const Selected& each : selected) notes.roots.push_back(each.root);
  const std::optional<JoinedTable> joined = JoinedTable::open(job, notes.roots, options, reader);
  Table table;
  table.format = listing.opener.value();
  table.options = options;
  add_columns(table, joined);

  job.stage("listing files");
  ListedRoots listed = run_on(job, reader, ListFiles{selected, options, joined});
  for (const std::string& note : listed.remarks.notes) job.observer().note(note);
  for (const std::string& warning : listed.remarks.warnings) job.observer().warn(warning);
  // A part may be empty.
  if (options.format_option("per-folder") == nullptr && listed.roots.front().groups.empty())
    fail("there is no file in ", printable(listing.inputs.front().name));
  for (std::size_t i = 0; i < selected.size(); ++i)
    table.files.push_back(file_for(notes.roots[i], std::move(listed.roots[i]), table, reader));
  table.leading_label = table.files.front().input.label;
  table.sources = std::move(listed.linked_paths);
  for (const Input& input : listing.inputs) table.sources.push_back(input.path);

  if (joined) {
    tell_of_renamed_columns(table, *joined, job.observer());
    for (const TableFile& file : joined->table.files) {
      table.sources.push_back(file.input.path == "-" ? "/dev/stdin" : file.input.path);
      table.files.front().input.content.checksum += file.input.content.checksum;
    }
    notes.share = joined->share_plan();
    notes.share_path = listed.share_path;
    job.release(joined->frame.set);
  }
  if (const std::string* link = options.format_option("link"))
    notes.link = *link == "hard" ? Sharing::hard_link : Sharing::symbolic_link;
  notes.reading = json_text(reading_of_parts(options, notes));
  table.head.reader_notes = notes.packed();
  table.head.format_notes = cat(table.format->name, ":");
  return table;
}

}  // namespace cleave::core
