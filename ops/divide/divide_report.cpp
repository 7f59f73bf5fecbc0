// The report of a division, for which its parts are audited as they were made.

#include "ops/audit/audit.h"
#include "ops/divide/divide.h"
#include "ops/divide/recorded_options.h"

namespace cleave::core {
namespace {

/// The removed rows are compared with the kept ones as the dedupe compared them, which gives examples of duplicates.
void ask_for_duplicates(const Json& recorded, AuditSpec& checks) {
  if (recorded.contains("against")) return;
  std::vector<Option> given = options_in(recorded);
  for (Option& each : given) {
    if (each.name == "on") each.name = "group";
  }
  OptionSet options("the manifest");
  checks.declare(options);
  options.fill(given);
}

/// What the two parts of a dedupe share is no leak, and what it left undone is not what a split leaves.
void explain_duplicates(const Json& recorded, Json& audit) {
  if (audit["splits"].empty()) return;
  Json& split = audit["splits"][0];
  for (Json& finding : std::exchange(audit["findings"], Json::array()))
    (cell_of(finding["kind"]).ends_with("_files") ? audit["findings"] : split["remarks"]).push_back(std::move(finding));
  Json& unchecked = split["unchecked"] = Json::array();
  if (!recorded.contains("similar")) unchecked.push_back({{"kind", "near_duplicates"}, {"option", "similar"}});
  unchecked.push_back(recorded.contains("against") ? Json{{"kind", "duplicates_within_the_table"}}
                                                   : Json{{"kind", "rows_of_a_benchmark"}, {"option", "against"}});
}

}  // namespace

Report DivideRequest::report_on(const Context& context, const TableRef& table, const Divided& divided) const {
  Report report{.manifest = divided.manifest, .display = {.output = output_.path == "-" ? "" : output_.path}};
  if (dry_run_ || only_) {
    report.why_unchecked = cat("Nothing was checked, since with ", dry_run_ ? flag("dry-run") : option("only"),
                               " there are no parts to compare.");
    return report;
  }

  AuditRequest asked;
  asked.input.reading.upload = table.reading.upload;
  asked.parts_are_frames = !divided.frames.empty();
  const Json& manifest = divided.manifest;
  const bool is_dedupe = cell_of(manifest["method"]) == "dedupe";
  try {
    if (is_dedupe) ask_for_duplicates(manifest["options"], asked.checks);
    run_job(context.node(), context.observer, "audit " + table.name(), divided.frames, [&](Job& job) {
      DamagedFiles none;
      report.audit = audit_by_manifest(job, output_.path, json_text(manifest), asked, none).json();
    });
  } catch (const Error& error) {
    // The parts are there, and are right whether or not they can be audited.
    if (error.failure() == Failure::cancelled) throw;
    report.why_unchecked = cat("The parts could not be audited: ", error.what());
    context.observer.warn(cat("the report has no checks, since the parts could not be audited: ", error.what()));
    return report;
  }
  if (is_dedupe) explain_duplicates(manifest["options"], report.audit);
  if (const std::size_t count = report.audit["findings"].size(); count > 0)
    context.observer.warn(cat("the report has ", count_of(count, "finding")));
  return report;
}

}  // namespace cleave::core
