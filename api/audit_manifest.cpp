#include "api/audit_manifest.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "api/file_options.h"
#include "api/source.h"
#include "api/split.h"
#include "base/text.h"
#include "io/table/read_options.h"
#include "io/table/table.h"
#include "split/audit/checksums.h"
#include "split/manifest.h"
#include "split/split_spec.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

/// The options of a manifest, as they were given.
Arguments arguments_of(const Json& options) {
  Arguments arguments;
  for (const auto& [key, value] : options.items()) {
    std::string name = key;
    std::ranges::replace(name, '_', '-');
    arguments.options[name] = value.is_array() ? value.get<std::vector<std::string>>()
                                               : std::vector{value.is_string() ? value.get<std::string>() : ""};
  }
  return arguments;
}

class ManifestAuditor {
 public:
  ManifestAuditor(Job& job, fs::path folder, const Json& manifest, const Arguments& arguments, AuditSpec asked)
      : job_(job),
        folder_(std::move(folder)),
        manifest_(manifest),
        method_(arguments_of(manifest.at("options"))),
        options_(reading(arguments)),
        asked_(std::move(asked)) {}

  ManifestAudit run() && {
    check_files();
    // The holdout of pairs lies beside their folders. It is read with each, since it may settle a column's type.
    std::map<std::string, std::vector<const Json*>> splits;
    for (const Json& part : manifest_.at("parts"))
      splits[is_partition() ? "" : fs::path(part.at("name").get<std::string>()).parent_path().string()].push_back(
          &part);
    for (auto [name, parts] : splits) {
      if (method_.has("pairs") && parts.size() == 1) continue;
      if (const auto above = splits.find(fs::path(name).parent_path()); method_.has("pairs") && above != splits.end())
        parts.push_back(above->second.front());
      audit_split(name, parts);
    }
    return std::move(out_);
  }

 private:
  bool is_partition() const { return manifest_.at("method").get<std::string>().starts_with("partition"); }

  static std::vector<const Json*> files_of(const Json& part) {
    if (!part.contains("shards")) return part.contains("checksum") ? std::vector{&part} : std::vector<const Json*>{};
    std::vector<const Json*> shards;
    for (const Json& shard : part["shards"]) shards.push_back(&shard);
    return shards;
  }

  /// Nothing is guessed about files that cleave wrote.
  ReadOptions reading(const Arguments& arguments) const {
    Arguments given = arguments_of(manifest_.at("read_parts_with"));
    for (const auto& [name, values] : arguments.options) {
      if (name != "type" && name != "null") given.options[name].clear();
      std::ranges::copy(values, std::back_inserter(given.options[name]));
    }
    ReadOptions options = read_options(given);
    std::ranges::copy(read_options(method_).named_columns, std::back_inserter(options.named_columns));
    options.is_lenient = true;
    return options;
  }

  void check_files() {
    std::vector<const Json*> files;
    std::vector<std::string> paths;
    for (const Json& part : manifest_.at("parts")) std::ranges::copy(files_of(part), std::back_inserter(files));
    for (const Json* file : files) paths.push_back(absolute_path(folder_ / file->at("file").get<std::string>()));
    const auto measured = measure_files(job_, paths, options_.upload ? std::vector{job_.self()} : job_.nodes());
    out_.files = files.size();
    std::map<std::string, Json> faults;
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (measured[i]) present_.insert(files[i]);
      if (measured[i] && measured[i]->bytes == files[i]->at("bytes") &&
          checksum_text(measured[i]->checksum) == files[i]->at("checksum").get<std::string>())
        continue;
      faults[measured[i] ? "altered_files" : "missing_files"].push_back({{"file", files[i]->at("file")}});
    }
    for (auto& [kind, examples] : faults) {
      const std::size_t count = examples.size();
      while (examples.size() > 10) examples.erase(examples.size() - 1);
      out_.findings.push_back({{"kind", kind}, {"count", count}, {"examples", std::move(examples)}});
    }
  }

  /// The checks that the method calls for, as far as the parts have their columns.
  AuditSpec checks(const std::vector<std::string>& names) const {
    const auto columns = [&](const char* option) {
      try {
        find_columns(names, method_.all(option));
        return method_.all(option);
      } catch (const Error&) {
        job_.observer().note(cat("the parts lack the columns of --", option, ", so that is not checked"));
        return std::vector<std::string>{};
      }
    };
    AuditSpec spec = asked_;
    spec.forgives_identical_rows = true;
    for (const char* option : {"group", "hash", "by", "range"}) {
      if (auto key = columns(option); !key.empty()) spec.groups.push_back(std::move(key));
    }
    std::ranges::copy(columns("linked"), std::back_inserter(spec.linked));
    if (spec.time.empty() && method_.has("per") != columns("per").empty())
      std::tie(spec.time, spec.per) = std::pair(columns("time"), columns("per"));
    if (spec.stratify.empty() && spec.bins.empty()) {
      spec.stratify = columns("stratify");
      spec.bins = parse_bins(method_.all("bins"));
      std::erase_if(spec.bins, [&](const auto& bins) { return !match_column(names, bins.first); });
    }
    return spec;
  }

  void audit_split(const std::string& name, const std::vector<const Json*>& entries) {
    Subject subject{std::nullopt, {}, options_};
    std::vector<std::string> names;
    std::vector<std::uint32_t> part_of_file;
    for (const Json* part : entries) {
      for (const Json* file : files_of(*part)) {
        if (!present_.contains(file)) continue;
        subject.paths.push_back(folder_ / file->at("file").get<std::string>());
        part_of_file.push_back(names.size());
      }
      if (!part_of_file.empty() && part_of_file.back() == names.size()) names.push_back(part->at("name"));
    }
    if (names.empty()) return;
    try {
      out_.splits.push_back(report_on(subject, entries, std::move(names), part_of_file));
      if (!name.empty()) out_.splits.back()["name"] = name;
    } catch (const Error& error) {
      // An altered file may no longer be a table at all.
      if (error.failure() != Failure::failed || out_.findings.empty()) throw;
      job_.observer().note(cat("the rows were not checked: ", error.what()));
    }
  }

  Json report_on(const Subject& subject, const std::vector<const Json*>& entries, std::vector<std::string> names,
                 const std::vector<std::uint32_t>& part_of_file) {
    if (std::ranges::all_of(entries, [](const Json* part) { return part->at("rows") == 0 || files_of(*part).empty(); }))
      return audit_parts(job_, {.names = names, .rows = std::vector<std::uint64_t>(names.size())}, {});
    Source source(job_, subject);
    Parts::Sheet sheet{source.load(Keep::while_few, false), {}};
    for (const Piece& piece : source.rows().table->pieces) sheet.part_of_chunk.push_back(part_of_file[piece.file]);
    const auto tag = method_.text("tag");
    if (tag) names.clear();
    for (const Json& part : entries.front()->value("tags", Json::array())) names.push_back(part.at("name"));
    // Without a header, the tag is known only as the last column.
    Parts parts = tag ? Parts::of_tagged(job_, sheet.frame,
                                         match_column(source.names(), *tag) ? *tag : source.names().back(), names)
                      : Parts::of_sheets(job_, {sheet}, names);
    for (const std::string& part : parts.names) {
      const std::string own = fs::path(part).filename();
      parts.aside.push_back(!is_partition() && ((own == unused_name && method_.has("time")) ||
                                                (own == holdout_name && method_.has("holdout"))));
    }
    return audit_parts(job_, parts, checks(names_of(parts.frame.schema)));
  }

  Job& job_;
  fs::path folder_;
  const Json& manifest_;
  Arguments method_;
  ReadOptions options_;
  AuditSpec asked_;
  std::set<const Json*> present_;
  ManifestAudit out_;
};

}  // namespace

ManifestAudit audit_by_manifest(Job& job, const std::string& folder, const std::string& text,
                                const Arguments& arguments, const AuditSpec& asked) try {
  const Json manifest = Json::parse(text);
  if (const Json& version = manifest.at("format_version"); version != manifest_version) {
    fail("the manifest has format version ", version.dump(), ", but this cleave knows only up to ", manifest_version,
         "; upgrade it");
  }
  return ManifestAuditor(job, folder, manifest, arguments, asked).run();
} catch (const Json::exception& error) {
  fail("the manifest of ", printable(folder.empty() ? "." : folder), " is damaged, or is not cleave's (", error.what(),
       "); name the parts themselves to audit them without it");
}

}  // namespace cleave::core
