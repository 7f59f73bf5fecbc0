#include "ops/recorded/recorded_result.h"

#include <filesystem>

#include "base/text.h"
#include "io/missing.h"
#include "io/output/output_folder.h"
#include "ops/divide/dedupe.h"
#include "ops/divide/partition.h"
#include "ops/divide/recorded_options.h"
#include "ops/divide/split.h"
#include "split/audit/checksums.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<DivideRequest> blank_request(const std::string& method) {
  if (method.starts_with("partition")) return std::make_unique<PartitionRequest>();
  if (method == DedupeRequest::name) return std::make_unique<DedupeRequest>();
  return std::make_unique<SplitRequest>();
}

/// Reads the fields that all readers rely on, so that a damaged manifest fails here.
void check_fields(const RecordedResult& result) {
  const auto check_entry = [](const Json& entry, const char* name) {
    static_cast<void>(entry.at(name).get<std::string>());
    static_cast<void>(entry.at("rows").get<std::uint64_t>());
  };
  check_entry(result.manifest, "method");
  result.options();
  for (const Json& input : result.manifest.at("inputs")) check_entry(input, "file");
  for (const Json& part : result.manifest.at("parts")) {
    check_entry(part, "name");
    for (const Json& tag : part.value("tags", Json::array())) check_entry(tag, "name");
    for (const Json* file : RecordedResult::files_of(part)) {
      check_entry(*file, "file");
      check_entry(*file, "checksum");
      static_cast<void>(file->at("bytes").get<std::uint64_t>());
    }
  }
  if (!result.files().empty()) options_in(result.manifest.at("read_parts_with"));
}

/// What tells a file from the recorded one, if anything.
std::optional<std::string> difference_of(const Json& recorded, const ManifestInput& input) {
  if (recorded["rows"] != input.rows)
    return cat("has ", count_of(input.rows, "row"), ", but the manifest says ", with_commas(recorded["rows"]));
  if (!recorded.contains("checksum")) return std::nullopt;
  if (const Json bytes = recorded.value("bytes", Json()); bytes != input.bytes)
    return cat("has ", input.bytes, " bytes, but the manifest says ", bytes.dump());
  if (recorded["checksum"] != input.checksum) return "has the recorded size, but another checksum";
  return std::nullopt;
}

}  // namespace

std::string RecordedResult::manifest_of(const std::string& operand) {
  return extension_of(operand) == "json" ? operand : (fs::path(operand) / manifest_name).string();
}

RecordedResult RecordedResult::parse(std::string folder, const std::string& text) {
  RecordedResult result{std::move(folder)};
  try {
    result.manifest = Json::parse(text);
    if (const Json& version = result.manifest.at("format_version"); version != manifest_version) {
      fail("the manifest has format version ", version.dump(), ", but this cleave knows only up to ", manifest_version,
           "; upgrade it");
    }
    check_fields(result);
  } catch (const Json::exception& error) {
    result.fail_damaged(error.what());
  }
  return result;
}

RecordedResult RecordedResult::read(const std::string& operand) {
  const fs::path path = manifest_of(operand);
  if (!has_file(path))
    fail("there is no manifest ", printable(path.string()), "; name the folder of an earlier split, or its manifest");
  return parse(path.parent_path(), read_file(path));
}

std::vector<const Json*> RecordedResult::files_of(const Json& part) {
  if (!part.contains("shards")) return part.contains("checksum") ? std::vector{&part} : std::vector<const Json*>{};
  std::vector<const Json*> shards;
  for (const Json& shard : part["shards"]) {
    if (shard.contains("checksum")) shards.push_back(&shard);
  }
  return shards;
}

std::vector<Option> RecordedResult::options() const {
  Json recorded = manifest.at("options");
  recorded.update(manifest.value("reading", Json::object()));
  if (const std::uint64_t seed = manifest.at("seed"); seed != 0) recorded["seed"] = std::to_string(seed);
  return options_in(recorded);
}

std::vector<Option> RecordedResult::options_with_files(const OptionSet& given, std::vector<std::string>& notes) const {
  std::vector<Option> all = options();
  for (auto& [option_name, value] : all) {
    const DeclaredOption* declared = given.find(option_name);
    if (declared == nullptr || declared->takes != Takes::paths || !declared->values.empty()) continue;
    const std::string beside = (fs::path(folder) / ".." / value).lexically_normal();
    if (stat_file(value).kind == FileInfo::missing && stat_file(beside).kind == FileInfo::missing) {
      fail_usage(name(), " was made with ", option(option_name, printable(value)),
                 ", which lies neither here nor beside it; say where it is with ", option(option_name, "FILE"));
    }
    if (stat_file(value).kind == FileInfo::missing) value = beside;
    notes.push_back(cat("took ", option(option_name, printable(value)), ", as the manifest names it"));
  }
  return all;
}

std::unique_ptr<DivideRequest> RecordedResult::request() const try {
  std::unique_ptr<DivideRequest> request = blank_request(manifest["method"]);
  OptionSet declared("the manifest");
  request->declare(declared);
  declared.fill(options());
  return request;
} catch (const Error& error) {
  fail_damaged(error.what());
}

std::unique_ptr<DivideRequest> RecordedResult::request(std::span<const Option> given, Observer& observer) const {
  // What is wrong without the given options is the manifest's fault, and not the user's.
  request();
  std::unique_ptr<DivideRequest> request = blank_request(manifest["method"]);
  OptionSet declared(cat("the command that made ", name()));
  request->declare(declared);
  std::vector<std::string> notes;
  declared.inherit([&] { return options_with_files(declared, notes); });
  declared.fill(given);
  for (const std::string& note : notes) observer.note(note);
  return request;
}

ReadOptions RecordedResult::reading_of_parts(const InputOptions& asked) const {
  std::vector<Option> given = options_in(manifest.value("read_parts_with", Json::object()));
  for (const GivenOption& each : asked.given) {
    if (each.takes != Takes::texts) std::erase_if(given, [&](const Option& own) { return own.name == each.name; });
    for (const std::string& value : each.values) given.push_back({std::string(each.name), value});
  }
  InputOptions input;
  OptionSet declared("the manifest");
  input.declare(declared);
  declared.fill(given);
  std::ranges::copy(asked.reading.named_columns, std::back_inserter(input.reading.named_columns));
  input.reading.chunk_size = asked.reading.chunk_size;
  input.reading.upload = asked.reading.upload;
  input.reading.is_lenient = true;
  // Parts that are lists of files are read as tables, whatever the user says of the source.
  if (input.reading.format && !input.reading.format->format->is_tree() && tree_format_of(input.reading) != nullptr)
    input.reading.format_options.clear();
  return input.reading;
}

std::vector<const Json*> RecordedResult::files() const {
  std::vector<const Json*> all;
  for (const Json& part : manifest["parts"]) std::ranges::copy(files_of(part), std::back_inserter(all));
  return all;
}

std::string RecordedResult::path_of(const Json* file) const {
  return fs::path(folder) / (*file)["file"].get<std::string>();
}

std::map<const Json*, RecordedResult::FileState> RecordedResult::check_files(Job& job, bool upload) const {
  const std::vector<const Json*> all = files();
  std::vector<std::string> paths;
  std::vector<std::string> checksums;
  for (const Json* file : all) {
    paths.push_back(absolute_path(path_of(file)));
    checksums.push_back((*file)["checksum"]);
  }
  const auto measured = measure_files(job, paths, upload ? std::vector{job.self()} : job.nodes(), checksums);
  std::map<const Json*, FileState> states;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Json& file = *all[i];
    const bool is_whole =
        measured[i] && file["bytes"] == measured[i]->bytes && file["checksum"] == checksum_text(measured[i]->checksum);
    states[all[i]] = is_whole ? FileState::whole : measured[i] ? FileState::altered : FileState::missing;
  }
  return states;
}

std::string RecordedResult::name() const { return printable(folder.empty() ? "." : folder); }

void RecordedResult::fail_damaged(const char* problem) const {
  fail("the manifest of ", name(), " is damaged, or is not cleave's (", problem,
       "); name the parts themselves to audit them without it");
}

std::vector<AlteredInput> altered_inputs(const Json& manifest, std::span<const ManifestInput> inputs) {
  const Json& recorded = manifest["inputs"];
  std::vector<AlteredInput> altered;
  // As many files as before are compared in order, so they may have other names.
  if (recorded.size() == inputs.size()) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto difference = difference_of(recorded[i], inputs[i]);
      if (!difference) continue;
      const std::string file = recorded[i]["file"];
      const std::string own = file == inputs[i].file ? file : cat(inputs[i].file, ", in the place of ", file, ",");
      altered.push_back({inputs[i].file, cat(own, " ", *difference)});
    }
    return altered;
  }
  std::multimap<std::string, const Json*> by_name;
  for (const Json& entry : recorded) by_name.emplace(entry["file"], &entry);
  for (const ManifestInput& input : inputs) {
    const auto entry = by_name.extract(input.file);
    const auto difference = entry ? difference_of(*entry.mapped(), input) : "is not in the manifest";
    if (difference) altered.push_back({input.file, cat(input.file, " ", *difference)});
  }
  for (const auto& [file, entry] : by_name) altered.push_back({file, file + " is in the manifest, but was not given"});
  return altered;
}

}  // namespace cleave::core
