#pragma once

#include <nlohmann/json.hpp>

#include "ops/report/report_file.h"
#include "ops/table/input_options.h"
#include "ops/table/output_options.h"
#include "split/audit/audit.h"

namespace cleave::core {

/// A file that cannot be read fails the job that reads it. So the audit then reads each suspect in a job of its own,
/// and starts again without those that fail.
struct DamagedFiles {
  /// Returns whether it has found more, which makes another attempt worthwhile.
  bool find(const Context& context, const std::string& failure);

  /// Set only while they are being read.
  std::optional<TableRef> suspects{};
  /// They differ from their manifest. If each can be read alone, they no longer fit the other files, and all go.
  bool are_altered = false;
  /// What is wrong with each, by its path.
  std::map<std::string, std::string> problems{};
};

struct AuditReport;

/// Its report's `findings` decide the exit status.
class AuditRequest final : public Request {
 public:
  void declare(OptionSet& options) override;
  Json run(const Context& context) override;
  /// Each table is a part.
  Json audit(const Context& context, const std::vector<TableRef>& parts) const;

  InputOptions input;
  AuditSpec checks;
  /// For audit_by_manifest(): the parts of the manifest are the frames of the job, in their order.
  bool parts_are_frames = false;

 private:
  Json compare(const Context& context, std::vector<TableRef> parts) const;
  AuditReport audit_folder(Job& job, const TableRef& folder, DamagedFiles& damaged) const;
  /// Without a report, it only throws if the file is in the way.
  void write_matches(const Context& context, Job& job, bool on_client, const AuditReport* report) const;

  ReportFile report_;
  std::vector<std::string> operands_;
  std::optional<std::string> manifest_path_;
  OutputOptions matches_;
};

/// A report for each set of parts that were compared, and the findings about files.
struct AuditReport {
  /// What the command prints: it lifts the findings of all splits to the top.
  Json json() &&;
  /// `examples` has an object with the `file` for each file of which this is true. With none, nothing is added.
  void add_file_finding(std::string_view kind, Json examples);

  Json splits = Json::array();
  Json findings = Json::array();
  /// With a manifest, how many it lists.
  std::optional<std::size_t> files{};
  MatchTable matches{};
  /// The files that were read, which output must never replace.
  std::vector<std::string> inputs{};
};

/// Compares parts that no manifest describes.
AuditReport audit_loose_parts(Job& job, std::vector<TableRef> parts, const AuditSpec& checks, DamagedFiles& damaged);

/// Checks the files of a manifest and what its method promises, besides what the request asks.
AuditReport audit_by_manifest(Job& job, const std::string& folder, const std::string& text, const AuditRequest& asked,
                              DamagedFiles& damaged);

}  // namespace cleave::core
