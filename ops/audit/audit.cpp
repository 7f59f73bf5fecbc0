#include "ops/audit/audit.h"

#include "base/text.h"
#include "io/missing.h"
#include "io/table/open_table.h"
#include "ops/recorded/recorded_result.h"
#include "ops/table/result_table.h"
#include "split/audit/checksums.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

/// A folder without a manifest has a part for each of its files and folders.
std::vector<TableRef> parts_in(Job& job, const TableRef& folder) {
  std::vector<TableRef> parts;
  // A folder of files is listed as one input, so a pattern finds the folders in it.
  const bool has_trees = tree_format_of(folder.reading) != nullptr;
  const auto paths = has_trees ? std::vector<std::string>{fs::path(folder.name()) / "*/"} : folder.paths;
  for (const Input& input : list_table(job, paths, folder.reading)) {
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
  options.section("Writing");
  options.text("matches", matches_.path, "FILE", "a table of the rows that are similar or overlap, each with a match",
               Takes::path);
  matches_.declare_force(options);
  report_.declare(options);
  options.rule([&options] {
    if (!options.is_given("report") && !options.is_given("matches"))
      options.refuse({"force"}, cat("needs ", option("report"), " or ", option("matches")));
  });
  input.declare(options);
  options.finally([this] {
    checks.date_format = input.reading.date_format;
    if (matches_.path == "-") fail_usage(option("matches"), " takes a file, since the report goes to standard output");
    input.parses_times = !checks.time.empty();
  });
}

Json AuditRequest::run(const Context& context) {
  std::vector<TableRef> parts;
  for (const std::string& operand : operands_) parts.push_back(input.table(context, {operand}));
  return audit(context, parts);
}

Json AuditRequest::audit(const Context& context, const std::vector<TableRef>& parts) const {
  const auto work = [&](const Context& heard) {
    Report report;
    report.audit = compare(heard, parts);
    return report;
  };
  return report_.around(context, "audit", parts, work).audit;
}

Json AuditRequest::compare(const Context& context, std::vector<TableRef> parts) const {
  const TableRef& first = parts.front();
  if (parts.size() == 1 && (first.frame || (has_file(first.name()) && extension_of(first.name()) != "json")))
    fail_usage("audit compares parts: name two or more, or their folder");
  if (parts.size() > 1 && manifest_path_)
    context.observer.warn(option("manifest") + " has no effect where the parts are named; name their folder");
  for (DamagedFiles damaged;;) {
    Json report;
    try {
      run_on_tables(context, "audit", parts, [&](Job& job) {
        write_matches(context, job, first.reading.upload, nullptr);
        AuditReport found =
            parts.size() == 1 ? audit_folder(job, first, damaged) : audit_loose_parts(job, parts, checks, damaged);
        write_matches(context, job, first.reading.upload, &found);
        report = std::move(found).json();
      });
      return report;
    } catch (const Error& error) {
      if (error.failure() != Failure::failed || !damaged.find(context, error.what())) throw;
    }
  }
}

/// The operand may also be the manifest itself.
AuditReport AuditRequest::audit_folder(Job& job, const TableRef& folder, DamagedFiles& damaged) const {
  const fs::path own = RecordedResult::manifest_of(folder.name());
  const NodeId reader = folder.reading.upload ? job.self() : job.nodes().front();
  if (const auto manifest = read_manifest(job, reader, manifest_path_.value_or(own)))
    return audit_by_manifest(job, own.parent_path(), *manifest, *this, damaged);
  if (manifest_path_) fail("there is no manifest ", printable(*manifest_path_));
  return audit_loose_parts(job, parts_in(job, folder), checks, damaged);
}

void AuditRequest::write_matches(const Context& context, Job& job, bool on_client, const AuditReport* report) const {
  if (matches_.path.empty()) return;
  ResultTable table(context, matches_, on_client);
  table.open(job, report != nullptr ? report->inputs : std::vector<std::string>());
  if (report == nullptr) return;
  if (checks.text.empty() && !report->matches.was_filled())
    fail_usage(option("matches"), " lists what ", option("similar"), " or ", option("overlap"),
               " finds; give one of them");
  table.write(job, report->matches.frame(job));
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
  constexpr std::size_t most_files_named = 10;
  const std::size_t count = examples.size();
  while (examples.size() > most_files_named) examples.erase(examples.size() - 1);
  if (count > 0) findings.push_back({{"kind", kind}, {"count", count}, {"examples", std::move(examples)}});
}

bool DamagedFiles::find(const Context& context, const std::string& failure) {
  const std::optional<TableRef> table = std::exchange(suspects, std::nullopt);
  if (!table || table->paths.empty()) return false;
  std::vector<Input> files;
  run_on_tables(context, "audit", {&*table, 1},
                [&](Job& job) { files = list_table(job, table->paths, table->reading); });
  // A pipe cannot be read again.
  if (std::ranges::any_of(files, &Input::is_stream)) return false;
  const std::size_t known = problems.size();
  for (const Input& file : files) {
    const TableRef alone{std::nullopt, {file.name}, table->reading};
    try {
      run_on_tables(context, "audit", {&alone, 1},
                    [&](Job& job) { load_table(job, OpenTable::of(job, alone), Keep::while_few, false); });
    } catch (const Error& error) {
      // A fault of a file names it. Others, such as a lack of memory, say nothing about the file.
      if (error.failure() != Failure::failed ||
          std::string_view(error.what()).find(printable(file.name)) == std::string::npos)
        throw;
      problems.emplace(file.name, error.what());
    }
  }
  if (problems.size() == known && are_altered) {
    for (const Input& file : files) problems.emplace(file.name, failure);
  }
  return problems.size() > known;
}

std::unique_ptr<Request> audit_request() { return std::make_unique<AuditRequest>(); }

}  // namespace cleave::core
