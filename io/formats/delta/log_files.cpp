#include "io/formats/delta/log_files.h"

#include <map>
#include <ranges>

#include "base/text.h"
#include "io/format.h"

namespace cleave::core {
namespace {

constexpr std::size_t version_digits = 20;

/// The files of a log by their versions.
struct Log {
  std::map<std::uint64_t, FolderEntry> commits;
  /// Those that have all their parts.
  std::map<std::uint64_t, std::vector<FolderEntry>> checkpoints;
  /// The latest version that some file is about.
  std::optional<std::uint64_t> latest;
};

/// The names are N.json, N.checkpoint.parquet, N.checkpoint.UUID.json or .parquet, and N.checkpoint.PART.PARTS.parquet.
/// Checksums and compacted commits say nothing that those do not.
Log sort_out(std::span<const FolderEntry> entries) {
  Log log;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::map<std::uint64_t, FolderEntry>> parts_of;
  for (const FolderEntry& entry : entries) {
    const std::vector<std::string> steps = split_at(entry.name, '.');
    const auto version = steps.size() > 1 && steps[0].size() == version_digits ? parse_count(steps[0]) : std::nullopt;
    const bool is_commit = steps.size() == 2 && has_json_lines(entry.name);
    const bool is_checkpoint = steps.size() > 2 && steps[1] == "checkpoint" && FileFormat::of_path(entry.name);
    if (!version || *version > INT64_MAX || !(is_commit || is_checkpoint)) continue;
    log.latest = std::max(log.latest, version);
    if (is_commit) {
      log.commits.emplace(*version, entry);
    } else if (steps.size() < 5) {
      log.checkpoints[*version] = {entry};
    } else if (const auto part = parse_count(steps[2]), parts = parse_count(steps[3]); part > 0U && part <= parts) {
      parts_of[{*version, parts.value_or(0)}].emplace(part.value_or(0), entry);
    }
  }
  for (const auto& [checkpoint, parts] : parts_of) {
    const auto [version, count] = checkpoint;
    if (parts.size() != count || log.checkpoints.contains(version)) continue;
    std::ranges::copy(parts | std::views::values, std::back_inserter(log.checkpoints[version]));
  }
  return log;
}

}  // namespace

bool has_json_lines(std::string_view name) {
  const auto format = FileFormat::of_path(name);
  return format && format->format->has_keyed_records;
}

LogFiles LogFiles::of(std::span<const FolderEntry> entries, std::optional<std::uint64_t> version,
                      const std::string& name) {
  const Log log = sort_out(entries);
  if (!log.latest) fail(printable(name), " is a Delta Lake table without a commit in its log");
  LogFiles files{version.value_or(*log.latest)};
  if (files.version > *log.latest)
    fail(printable(name), " has no version ", files.version, "; its latest is ", *log.latest);

  std::uint64_t next = 0;
  if (auto checkpoint = log.checkpoints.upper_bound(files.version); checkpoint != log.checkpoints.begin()) {
    files.checkpoint = (--checkpoint)->second;
    next = checkpoint->first + 1;
  }
  if (next == 0 && !log.commits.contains(0) && !log.checkpoints.empty()) {
    fail(printable(name), " no longer has version ", files.version, ", since its log was cleaned up; the earliest is ",
         log.checkpoints.begin()->first);
  }
  for (; next <= files.version; ++next) {
    const auto commit = log.commits.find(next);
    if (commit == log.commits.end()) {
      const std::string digits = std::to_string(next);
      fail("the Delta Lake log of ", printable(name), " has a gap: version ", files.version, " needs the commit ",
           std::string(version_digits - digits.size(), '0'), digits, ".json, which is missing");
    }
    files.commits.push_back(commit->second);
  }
  return files;
}

}  // namespace cleave::core
