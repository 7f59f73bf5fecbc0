#include "ops/audit/audit.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "io/output/output_folder.h"
#include "io/table/open_table.h"
#include "ops/table/open_table.h"
#include "split/audit/checksums.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

/// A folder without a manifest has a part for each of its files and folders.
std::vector<TableRef> parts_in(Job& job, const TableRef& folder) {
  std::vector<TableRef> parts;
  for (const Input& input : list_table(job, folder.paths, folder.reading)) {
    const std::string part = fs::path(folder.name()) / *fs::path(input.label).begin();
    if (parts.empty() || parts.back().name() != part) parts.push_back({std::nullopt, {part}, folder.reading});
  }
  if (parts.size() < 2) {
    fail(printable(folder.name()),
         " is neither a folder with a manifest nor one with several parts; name two or more parts");
  }
  // By their names, valid would come after test.
  std::ranges::stable_sort(parts, {}, [](const TableRef& part) {
    return stage_of(fs::path(part.name()).filename().string()).value_or(Stage::valid);
  });
  return parts;
}

}  // namespace

void AuditRequest::declare(OptionSet& options) {
  options.operands("DIR|PART...", operands_);
  options.section("Checks");
  checks.declare(options);
  options.text("manifest", manifest_path_, "PATH", "the manifest, if it is not in the folder", Takes::path);
  input.declare(options);
  options.finally([this] {
    checks.date_format = input.reading.date_format;
    input.parses_times = !checks.time.empty();
  });
}

Json AuditRequest::run(const Context& context) {
  std::vector<TableRef> parts;
  for (const std::string& operand : operands_) parts.push_back(input.table(context, {operand}));
  return audit(context, std::move(parts));
}

Json AuditRequest::audit(const Context& context, std::vector<TableRef> parts) const {
  const TableRef& first = parts.front();
  if (parts.size() == 1 &&
      (first.frame || (stat_file(first.name()).kind == FileInfo::file && extension_of(first.name()) != "json")))
    fail_usage("audit compares parts: name two or more, or their folder");
  if (parts.size() > 1 && manifest_path_)
    context.observer.warn(option("manifest") + " has no effect where the parts are named; name their folder");
  Json report;
  run_on_tables(context, "audit", parts, [&](Job& job) {
    report = parts.size() == 1 ? audit_folder(job, first) : audit_loose_parts(job, parts, checks).json();
  });
  return report;
}

/// The operand may also be the manifest itself.
Json AuditRequest::audit_folder(Job& job, const TableRef& folder) const {
  const fs::path own =
      extension_of(folder.name()) == "json" ? fs::path(folder.name()) : fs::path(folder.name()) / manifest_name;
  const NodeId reader = folder.reading.upload ? job.self() : job.nodes().front();
  if (const auto manifest = read_manifest(job, reader, manifest_path_.value_or(own)))
    return audit_by_manifest(job, own.parent_path(), *manifest, *this).json();
  if (manifest_path_) fail("there is no manifest ", printable(*manifest_path_));
  return audit_loose_parts(job, parts_in(job, folder), checks).json();
}

Json AuditReport::json() && {
  for (Json& split : splits) {
    for (Json& finding : split["findings"]) {
      if (split.contains("name")) finding["split"] = split["name"];
      findings.push_back(std::move(finding));
    }
    split.erase("findings");
  }
  Json report{{"findings", std::move(findings)}, {"splits", std::move(splits)}};
  if (files) report["files"] = *files;
  return report;
}

void AuditReport::add_file_finding(std::string_view kind, Json examples) {
  constexpr std::size_t most_examples = 10;
  const std::size_t count = examples.size();
  while (examples.size() > most_examples) examples.erase(examples.size() - 1);
  if (count > 0) findings.push_back({{"kind", kind}, {"count", count}, {"examples", std::move(examples)}});
}

std::optional<std::string> damage_of(Job& job, const std::string& path, const ReadOptions& reading) try {
  job.release(load_table(job, OpenTable::of(job, {std::nullopt, {path}, reading}), Keep::while_few, false).set);
  return std::nullopt;
} catch (const Error& error) {
  // A fault of a file names it. Others, such as a lack of memory, say nothing about the file.
  const std::string problem = error.what();
  if (error.failure() != Failure::failed || problem.find(printable(path)) == std::string::npos) throw;
  return problem;
}

std::unique_ptr<Request> audit_request() { return std::make_unique<AuditRequest>(); }

}  // namespace cleave::core
