#include "api/audit.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "api/audit_manifest.h"
#include "api/source.h"
#include "api/split.h"
#include "base/text.h"
#include "frame/value_order.h"
#include "frame/widen.h"
#include "io/format.h"
#include "io/input/input.h"
#include "io/output/output_folder.h"
#include "io/table/open_table.h"
#include "io/table/read_options.h"
#include "split/audit/audit.h"
#include "split/audit/checksums.h"
#include "split/keys/ordinals.h"
#include "split/split_spec.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

AuditSpec spec_of(const Arguments& arguments) {
  arguments.depends("per", "time");
  AuditSpec spec{.linked = arguments.all("linked"),
                 .time = arguments.all("time"),
                 .per = arguments.all("per"),
                 .stratify = arguments.all("stratify"),
                 .bins = parse_bins(arguments.all("bins"))};
  if (arguments.has("group")) spec.groups.push_back(arguments.all("group"));
  return spec;
}

/// A folder without a manifest has a part for each of its files and folders.
std::vector<std::string> parts_in(Job& job, const std::string& folder, const ReadOptions& options) {
  std::vector<std::string> parts;
  for (const Input& input : list_table(job, {folder}, options)) {
    const std::string part = fs::path(folder) / *fs::path(input.label).begin();
    if (parts.empty() || parts.back() != part) parts.push_back(part);
  }
  if (parts.size() < 2)
    fail(printable(folder), " is neither a folder with a manifest nor one with several parts; name two or more parts");
  // By their names, valid would come after test.
  const auto stage = [](const std::string& part) {
    const std::string name = lower(fs::path(part).filename().string());
    return name.find("train") != std::string::npos ? 0 : name.find("test") != std::string::npos ? 2 : 1;
  };
  std::ranges::stable_sort(parts, {}, stage);
  return parts;
}

std::vector<Parts::Sheet> load_sheets(Job& job, const std::vector<Subject>& subjects) {
  std::vector<Parts::Sheet> sheets;
  std::size_t frames = 0;
  for (const Subject& subject : subjects) {
    const FrameInfo frame = Source(job, subject, frames).load(Keep::while_few, false);
    frames += subject.frame ? 1 : 0;
    sheets.push_back({frame, std::vector(frame.homes.size(), static_cast<std::uint32_t>(sheets.size()))});
  }
  return sheets;
}

/// Whether some integer of a column is too large to be compared as a float.
bool exceeds_floats(Job& job, const FrameInfo& frame, std::uint32_t column) {
  const Tally values = Tally::of_rows(job, {frame, {column}});
  const DataType& type = frame.schema[column].type;
  constexpr std::int64_t largest = std::int64_t{1} << 53;
  return values.size() > 0 && (values.ordinals.back() > ordinal_of(type, largest) ||
                               (!type.is_unsigned && values.ordinals[0] < ordinal_of(type, -largest)));
}

/// Each part's own rows gave its types. Where those clash, equal cells may have become different values, so such
/// columns are read again as text.
void read_clashes_as_text(Job& job, std::vector<Subject> subjects, std::vector<Parts::Sheet>& sheets) {
  std::map<std::string, std::vector<DataType>> types;
  for (const auto& [frame, parts] : sheets) {
    for (const Field& field : frame.layout.rows() > 0 ? frame.schema : Schema{})
      types[lower(trim(field.name))].push_back(field.type);
  }
  std::set<std::string> clashes;
  for (const auto& [frame, parts] : sheets) {
    for (std::uint32_t column = 0; column < frame.schema.size() && frame.layout.rows() > 0; ++column) {
      const auto& [name, own, descriptor] = frame.schema[column];
      const std::vector<DataType>& all = types.at(lower(trim(name)));
      const bool widens = own.kind == Type::integer && std::ranges::any_of(all, [&](const DataType& other) {
                            return other.kind == Type::floating || (own.is_unsigned && !other.is_unsigned);
                          });
      if (std::ranges::any_of(all, [&](const DataType& other) { return !common_type(own, other); }) ||
          (widens && exceeds_floats(job, frame, column)))
        clashes.insert(name);
    }
  }

  if (clashes.empty() || !job.may_restart()) return;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    for (const std::string& column : clashes) subjects[i].options.types.emplace_back(column, Type::text);
    subjects[i].options.is_lenient = true;
    if (!subjects[i].frame) job.release(sheets[i].frame.set);
  }
  sheets = load_sheets(job, subjects);
}

Json audit_loose(Job& job, const std::vector<Subject>& subjects, const AuditSpec& spec) {
  std::vector<std::string> names;
  for (const Subject& subject : subjects) {
    names.push_back(subject.frame ? subject.frame->entry().name : subject.paths.front());
    if (names.back().empty()) names.back() = numbered_name("part", names.size() - 1, subjects.size());
  }
  std::vector<Parts::Sheet> sheets = load_sheets(job, subjects);
  read_clashes_as_text(job, subjects, sheets);

  return audit_parts(job, Parts::of_sheets(job, sheets, std::move(names)), spec);
}

/// Lifts the findings of all splits to the top.
Json whole_report(Json splits, Json findings) {
  for (Json& split : splits) {
    for (Json& finding : split["findings"]) {
      if (split.contains("name")) finding["split"] = split["name"];
      findings.push_back(std::move(finding));
    }
    split.erase("findings");
  }
  return {{"findings", std::move(findings)}, {"splits", std::move(splits)}};
}

}  // namespace

Json audit(const Context& context, const Arguments& arguments, std::vector<FrameHandle> frames) {
  const AuditSpec spec = spec_of(arguments);
  std::vector<Subject> subjects;
  for (const FrameHandle& frame : frames) subjects.push_back(Subject::of(frame, arguments));
  for (const std::string& operand : subjects.empty() ? arguments.operands : std::vector<std::string>{}) {
    subjects.push_back(Subject::of(context, arguments, {operand}));
    if (subjects.back().frame) frames.push_back(*subjects.back().frame);
  }
  if (subjects.size() < 2 &&
      (subjects.empty() || subjects[0].frame || std::filesystem::is_regular_file(subjects[0].paths[0])) &&
      !(subjects.size() == 1 && !subjects[0].frame && extension_of(subjects[0].paths[0]) == "json")) {
    fail_usage("audit compares parts: name two or more, or their folder");
  }

  Json report;
  run_job(context.node(), context.observer, "audit", frames, [&](Job& job) {
    std::vector<Subject> parts = subjects;
    if (parts.size() == 1) {
      const std::string path = parts[0].paths[0];
      const bool is_manifest = extension_of(path) == "json";
      const std::string file = is_manifest ? path : (fs::path(path) / manifest_name).string();
      const ReadOptions options = parts[0].options;
      if (const auto manifest = read_manifest(job, options.upload ? job.self() : job.nodes().front(),
                                              arguments.text("manifest").value_or(file))) {
        ManifestAudit found = audit_by_manifest(job, fs::path(file).parent_path(), *manifest, arguments, spec);
        report = whole_report(std::move(found.splits), std::move(found.findings));
        report["files"] = found.files;
        return;
      }
      if (arguments.has("manifest")) fail("there is no manifest ", printable(*arguments.text("manifest")));
      parts.clear();
      for (const std::string& part : parts_in(job, path, options)) parts.push_back({std::nullopt, {part}, options});
    }
    report = whole_report(Json::array({audit_loose(job, parts, spec)}), Json::array());
  });
  return report;
}

Json audit_verb(const Context& context, const Arguments& arguments) { return audit(context, arguments, {}); }

}  // namespace cleave::core
