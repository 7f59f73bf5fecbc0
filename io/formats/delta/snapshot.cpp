#include "io/formats/delta/snapshot.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/percent_decoding.h"
#include "base/text.h"
#include "io/formats/delta/log_files.h"
#include "io/formats/delta/stored_file.h"

namespace cleave::core {
namespace {

using Action = nlohmann::json;

constexpr int latest_reader_version = 3;
/// The features of the variant type matter only to a table with such a column, which its schema refuses.
constexpr std::string_view known_features[] = {"columnMapping",
                                               "deletionVectors",
                                               "timestampNtz",
                                               "typeWidening",
                                               "typeWidening-preview",
                                               "v2Checkpoint",
                                               "vacuumProtocolCheck",
                                               "variantType",
                                               "variantType-preview",
                                               "variantShredding",
                                               "variantShredding-preview"};

/// Null where it is missing.
const Action& action_member(const Action& object, const char* key) {
  static const Action null;
  return object.contains(key) ? object.at(key) : null;
}

/// A commit has a map as an object, and a checkpoint as a list of pairs.
std::map<std::string, std::string> map_of(const Action& map) {
  std::map<std::string, std::string> texts;
  for (const auto& entry : map.items()) {
    const Action& value = map.is_array() ? entry.value().at("value") : entry.value();
    texts[map.is_array() ? entry.value().at("key").get<std::string>() : entry.key()] =
        value.is_null() ? "" : value.get<std::string>();
  }
  return texts;
}

std::vector<std::string> list_of(const Action& list) {
  return list.is_null() ? std::vector<std::string>{} : list.get<std::vector<std::string>>();
}

std::optional<DeletionVector> deletion_vector_of(const Action& file) {
  const Action& vector = action_member(file, "deletionVector");
  if (vector.is_null()) return std::nullopt;
  const Action& offset = action_member(vector, "offset");
  DeletionVector own;
  own.storage = vector.at("storageType");
  own.place = vector.at("pathOrInlineDv");
  own.offset = offset.is_null() ? 0 : offset.get<std::uint64_t>();
  own.size = vector.at("sizeInBytes");
  own.cardinality = vector.at("cardinality");
  return own;
}

class Replay {
 public:
  Replay(const Work& work, const Input& folder, const TableFormat& parquet)
      : work_(work), folder_(folder), parquet_(parquet), file_system_(file_system_of(folder.path)) {}

  Snapshot run(std::optional<std::uint64_t> version) && {
    const Input log = log_input("", {});
    const LogFiles files = LogFiles::of(file_system_.list(log.path, log.name), version, folder_.name);
    snapshot_.version = files.version;
    apply_files(files.checkpoint);
    apply_files(std::exchange(sidecars_, {}));
    apply_files(files.commits);
    const FolderEntry& last = files.commits.empty() ? files.checkpoint.back() : files.commits.back();
    snapshot_.last_entry = log_input(last.name, last.info.stamp);
    check_protocol();
    choose_mapping();
    order_files();
    return std::move(snapshot_);
  }

 private:
  Input log_input(const std::string& name, const FileStamp& stamp) const {
    const std::string relative = cat("/", delta_log_folder, name.empty() ? "" : "/", name);
    Input input{.path = folder_.path + relative, .name = folder_.name + relative, .stamp = stamp};
    input.node = work_.node();
    input.id = unique_number();
    input.format = {&parquet_};
    return input;
  }

  /// On a distant store, a batch of JSON files is fetched at once.
  void apply_files(std::span<const FolderEntry> entries) {
    constexpr std::size_t batch_size = 32;
    while (!entries.empty()) {
      work_.throw_if_cancelled();
      std::vector<Input> batch;
      for (; !entries.empty() && batch.size() < batch_size; entries = entries.subspan(1))
        batch.push_back(log_input(entries.front().name, entries.front().info.stamp));
      std::vector<Array<char>> texts(batch.size());
      file_system_.for_each(batch.size(), [&](std::size_t i) {
        if (has_json_lines(batch[i].path)) InputBytes(work_, batch[i]).append(0, batch[i].size(), texts[i]);
      });
      for (std::size_t i = 0; i < batch.size(); ++i) apply_file(batch[i], view_of(texts[i]));
    }
  }

  void apply_file(const Input& file, std::string_view text) {
    std::uint64_t number = 0;
    const auto apply_line = [&](std::string_view line) {
      ++number;
      try {
        apply(Action::parse(line));
      } catch (const Action::exception& error) {
        fail(printable(file.name), " is damaged or cut off in its action ", number, ": ", quote(error.what()));
      }
    };
    if (!has_json_lines(file.path)) return read_checkpoint(work_, file, apply_line);
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find('\n', start), text.size());
      const std::string_view line = text.substr(start, end - start);
      if (line.find_first_not_of(" \t\r") != std::string_view::npos) apply_line(line);
    }
    if (number == 0) fail(printable(file.name), " is damaged or cut off: it is empty");
  }

  void apply(const Action& action) {
    if (const Action& add = action_member(action, "add"); !add.is_null()) {
      DataFile file;
      file.path = resolve_uri(folder_.path, add.at("path").get<std::string>());
      file.size = add.at("size");
      file.modified = add.at("modificationTime");
      file.partition_values = map_of(action_member(add, "partitionValues"));
      file.deleted = deletion_vector_of(add);
      files_[file.path] = file;
    }
    // A commit that gives a file a new deletion vector also removes the file with the old one, in any order.
    if (const Action& remove = action_member(action, "remove"); !remove.is_null()) {
      const auto file = files_.find(resolve_uri(folder_.path, remove.at("path").get<std::string>()));
      if (file != files_.end() && file->second.deleted == deletion_vector_of(remove)) files_.erase(file);
    }
    if (const Action& metadata = action_member(action, "metaData"); !metadata.is_null()) {
      snapshot_.schema = metadata.at("schemaString");
      snapshot_.partition_columns = list_of(action_member(metadata, "partitionColumns"));
      configuration_ = map_of(action_member(metadata, "configuration"));
    }
    if (const Action& protocol = action_member(action, "protocol"); !protocol.is_null()) {
      reader_version_ = protocol.at("minReaderVersion").get<std::int64_t>();
      features_ = list_of(action_member(protocol, "readerFeatures"));
    }
    if (const Action& sidecar = action_member(action, "sidecar"); !sidecar.is_null()) add_sidecar(sidecar.at("path"));
  }

  /// Sidecars always lie in one folder, whatever their URIs say.
  void add_sidecar(const std::string& uri) {
    const std::string name = resolve_uri("_sidecars", uri.substr(uri.rfind('/') + 1));
    const Input sidecar = log_input(name, {});
    const FileInfo info = file_system_.stat(sidecar.path);
    if (info.kind != FileInfo::file) fail(printable(sidecar.name), " is missing, but a checkpoint needs it");
    sidecars_.push_back({name, info});
  }

  void check_protocol() const {
    const std::string name = printable(folder_.name);
    if (!reader_version_ || snapshot_.schema.empty())
      fail("the Delta Lake log of ", name, " is damaged: it has no ", reader_version_ ? "schema" : "protocol");
    constexpr std::string_view advice = "; export the table with deltalake or Spark";
    if (*reader_version_ > latest_reader_version) {
      fail(name, " needs a Delta Lake reader of version ", *reader_version_, ", but cleave knows only up to ",
           latest_reader_version, advice);
    }
    for (const std::string& feature : features_) {
      if (std::ranges::count(known_features, feature) == 0)
        fail(name, " has the Delta Lake feature ", quote(feature), ", which cleave does not read", advice);
    }
  }

  void choose_mapping() {
    if (reader_version_ != 2 && std::ranges::count(features_, "columnMapping") == 0) return;
    const std::string mode = lower(configuration_["delta.columnMapping.mode"]);
    if (mode.empty() || mode == "none") return;
    if (mode != "name" && mode != "id")
      fail(printable(folder_.name), " has the column mapping ", quote(mode), ", which cleave does not read");
    snapshot_.mapping = mode == "id" ? ColumnMapping::id : ColumnMapping::physical_name;
  }

  void order_files() {
    for (auto& [path, file] : files_) snapshot_.files.push_back(std::move(file));
    std::ranges::stable_sort(snapshot_.files, [](const DataFile& a, const DataFile& b) {
      return std::tie(a.partition_values, a.modified) < std::tie(b.partition_values, b.modified);
    });
  }

  const Work& work_;
  const Input& folder_;
  const TableFormat& parquet_;
  FileSystem& file_system_;
  Snapshot snapshot_;
  std::map<std::string, DataFile> files_;
  std::vector<FolderEntry> sidecars_;
  std::map<std::string, std::string> configuration_;
  std::optional<std::int64_t> reader_version_;
  std::vector<std::string> features_;
};

/// Empty for a local path.
std::string_view uri_scheme_of(std::string_view path) {
  const std::size_t colon = path.find(":/");
  return colon < path.find('/') ? path.substr(0, colon) : "";
}

}  // namespace

Snapshot Snapshot::read(const Work& work, const Input& folder, std::optional<std::uint64_t> version,
                        const TableFormat& parquet) {
  return Replay(work, folder, parquet).run(version);
}

std::string resolve_uri(const std::string& folder, std::string_view uri) {
  std::string path = percent_decoded(uri);
  const std::string scheme(uri_scheme_of(uri));
  if (scheme.empty()) return path.starts_with('/') ? path : cat(folder, "/", path);
  if (scheme == "file") return path.substr(path.starts_with("file:///") ? 7 : 5);
  // Hadoop has its own names for S3.
  return scheme == "s3a" || scheme == "s3n" ? path.erase(2, 1) : path;
}

std::string checked_path(const std::string& table, std::string path) {
  if (uri_scheme_of(path) != uri_scheme_of(table) || path.find('\0') != std::string::npos)
    fail("the log names ", printable(without_secrets(path)), ", which is not on the table's own file system");
  return path;
}

}  // namespace cleave::core
