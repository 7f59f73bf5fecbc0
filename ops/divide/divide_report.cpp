// The report of a division, for which its parts are audited as they were made.

#include "ops/audit/audit.h"
#include "ops/divide/divide.h"

namespace cleave::core {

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
  Json manifest = divided.manifest;
  if (asked.parts_are_frames) manifest["read_parts_with"] = Json::object();
  try {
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
  if (const std::size_t count = report.audit["findings"].size(); count > 0)
    context.observer.warn(cat("the report has ", count_of(count, "finding")));
  return report;
}

}  // namespace cleave::core
