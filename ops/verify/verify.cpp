#include "ops/verify/verify.h"

#include <filesystem>

#include "base/text.h"
#include "io/table/input_checksum.h"
#include "io/table/open_table.h"
#include "ops/audit/audit.h"
#include "ops/divide/recorded_options.h"
#include "ops/divide/split.h"
#include "ops/recorded/extension.h"
#include "ops/verify/other_rows.h"
#include "split/audit/checksums.h"

namespace cleave::core {
namespace {

/// What the table and the rows of the parts show. A step that fails leaves what the steps before it found.
class Verifier {
 public:
  /// `before` is the split that the result extends, or null.
  Verifier(const RecordedResult& result, const RecordedResult* before, DivideRequest& request, TableRef table)
      : result_(result), before_(before), request_(request), table_(std::move(table)) {}

  void run(const Context& context, bool has_altered_parts) {
    request_.prepare(context);
    try {
      run_on_tables(context, "verify", {&table_, 1}, [this](Job& job) { compare(job); });
    } catch (const Error& error) {
      if (error.failure() != Failure::failed) throw;
      if (opened_ && !has_read_table_ && !result_.manifest["inputs"].empty())
        run_on_tables(context, "verify", {&table_, 1}, [this](Job& job) { compare_bytes(job); });
      // A table or a part that is not the recorded one may not even be fit to split, or to read.
      const bool is_explained = (altered && !altered->empty()) || (has_altered_parts && has_read_table_);
      if (!is_explained) throw;
      problem = error.what();
    }
  }

  /// Nothing where the check could not be made.
  std::optional<std::vector<AlteredInput>> altered;
  std::optional<Json> other_rows;
  /// Why the rows were not compared.
  std::string problem;
  bool has_skipped_parts = false;

 private:
  void compare(Job& job) {
    const KeyedTable table = read_table(job);
    has_read_table_ = true;
    if (table.rows.table && !result_.manifest["inputs"].empty())
      altered = altered_inputs(result_.manifest, table.inputs());
    std::set<const Json*> missing;
    for (const auto& [file, state] : result_.check_files(job, table_.reading.upload)) {
      if (state == RecordedResult::FileState::missing) missing.insert(file);
    }
    has_skipped_parts = !missing.empty();
    other_rows = find_other_rows(job, result_, missing, table, request_.input, plan(job, table));
  }

  KeyedTable read_table(Job& job) {
    OpenTable open = OpenTable::of(job, table_);
    if (std::optional<Table>& files = open.rows.table) {
      opened_ = files;
      files->takes_checksums = true;
      find_all_columns(job, *files);
    }
    std::vector<KeyColumn> columns = request_.key_columns(open.names());
    add_key_columns(open.names(), recorded_id(result_), false, columns);
    return KeyedTable::scan(job, std::move(open), columns);
  }

  /// For a table whose rows could not be read: its bytes may still tell that it is another.
  void compare_bytes(Job& job) {
    settle_checksums(job, *opened_, std::vector<std::vector<BlockHash>>(opened_->files.size()));
    Json without_rows = result_.manifest;
    for (Json& entry : without_rows["inputs"]) entry["rows"] = 0;
    KeyedTable unread;
    unread.rows.table = opened_;
    altered = altered_inputs(without_rows, unread.inputs());
  }

  Plan plan(Job& job, const KeyedTable& table) const {
    const auto* split = dynamic_cast<const SplitRequest*>(&request_);
    if (split == nullptr || !result_.is_extended()) return request_.plan(job, table);
    const std::vector<std::string> id = recorded_id(result_);
    if (before_ != nullptr) {
      const bool has_same_options = std::ranges::is_permutation(
          result_.options(), before_->options(),
          [](const Option& a, const Option& b) { return a.name == b.name && a.value == b.value; });
      return Extension{*before_, split->spec, split->input, id, has_same_options}.plan(job, table);
    }
    // Where it dealt new rows depends on the split before it. But extending it by nothing must change nothing.
    if (is_dealt(split->spec)) return Extension{result_, split->spec, split->input, id, false, true}.plan(job, table);
    return request_.plan(job, table);
  }

  const RecordedResult& result_;
  const RecordedResult* before_;
  DivideRequest& request_;
  TableRef table_;
  /// The files before their rows were read.
  std::optional<Table> opened_;
  bool has_read_table_ = false;
};

void add_findings(const RecordedResult& result, const Verifier& verifier, bool knows_old_split, Json& report) {
  AuditReport own;
  Json checked = Json::array();
  Json unchecked = Json::array();
  const auto add = [&](const char* kind, const Json& examples, const std::string& why_not) {
    own.add_file_finding(kind, examples);
    if (!examples.empty()) return;
    why_not.empty() ? checked.push_back({{"kind", kind}}) : unchecked.push_back({{"kind", kind}, {"reason", why_not}});
  };

  Json altered = Json::array();
  for (const auto& [file, problem] : verifier.altered.value_or(std::vector<AlteredInput>{}))
    altered.push_back({{"file", file}, {"problem", problem}});
  const Json& inputs = result.manifest["inputs"];
  const bool has_checksums = !inputs.empty() && inputs.front().contains("checksum");
  add("altered_inputs", altered,
      !has_checksums      ? "the manifest has no checksums of inputs"
      : !verifier.altered ? "a frame has no bytes to compare"
                          : "");
  add("other_rows", verifier.other_rows.value_or(Json::array()),
      verifier.has_skipped_parts ? "some files are missing" : spelled(verifier.problem));
  // A row that has moved is among the other rows of two parts.
  if (result.is_extended() && verifier.other_rows && verifier.other_rows->empty() && !verifier.has_skipped_parts) {
    add("moved_rows", Json::array(),
        knows_old_split ? "" : spelled(cat("name the split that this one extends with ", option("extend", "OLD"))));
  }

  for (Json& finding : own.findings) report["findings"].push_back(std::move(finding));
  report["checked"] = std::move(checked);
  report["unchecked"] = std::move(unchecked);
}

}  // namespace

void VerifyRequest::declare(OptionSet& options) {
  options.operand("DIR", folder_);
  options.operands("INPUT...", operands_);
  options.section("For an extension");
  options.text("extend", old_folder_, "OLD", "the split that it extends; then it is made again, row for row",
               Takes::path);
  options.section("Files that have moved");
  options.text("manifest", manifest_path_, "PATH", "the manifest, if it is not in the folder", Takes::path);
  for (const std::string_view name : {"holdout", "against"}) {
    options.add(Takes::paths, name, "FILE", "the file that this option named",
                [this, name](const std::string& path) { files_.push_back({std::string(name), path}); });
  }
  report_.declare(options);
  input_.declare(options);
}

Json VerifyRequest::run(const Context& context) {
  const std::vector<TableRef> tables{{.paths = {folder_}}, {.paths = operands_}};
  const auto work = [this](const Context& heard) {
    Report report;
    report.audit = verify(heard);
    return report;
  };
  return report_.around(context, "verify", tables, work).audit;
}

Json VerifyRequest::verify(const Context& context) const {
  const std::filesystem::path own = RecordedResult::manifest_of(folder_);
  const std::string path = manifest_path_.value_or(own);
  std::optional<std::string> text;
  run_job(context.node(), context.observer, "verify " + folder_, {},
          [&](Job& job) { text = read_manifest(job, input_.reading.upload ? job.self() : job.nodes().front(), path); });
  if (!text) fail("there is no manifest ", printable(path), "; verify takes the folder of the parts, then the input");
  const RecordedResult result = RecordedResult::parse(own.parent_path(), *text);
  std::optional<RecordedResult> before;
  if (old_folder_) {
    if (!result.is_extended()) fail(result.name(), " is no extension, so leave out ", option("extend"));
    before = RecordedResult::read(*old_folder_);
  }

  std::vector<Option> transfer;
  if (input_.reading.upload) transfer.push_back({"upload"});
  if (input_.reading.chunk_size > 0) transfer.push_back({"chunk-size", std::to_string(input_.reading.chunk_size)});
  std::vector<Option> given;
  for (const GivenOption& each : input_.given) {
    for (const std::string& value : each.values) given.push_back({std::string(each.name), value});
  }
  for (const auto& more : {files_, transfer}) given.insert(given.end(), more.begin(), more.end());
  const std::unique_ptr<DivideRequest> request = result.request(given, context.observer);
  TableRef table = request->input.table(context, operands_);
  std::ranges::copy(recorded_id(result), std::back_inserter(table.reading.named_columns));

  AuditRequest audit;
  OptionSet declared("audit");
  audit.declare(declared);
  transfer.push_back({"manifest", path});
  declared.fill(transfer);
  Json report = audit.audit(context, {{std::nullopt, {own}, audit.input.reading}});

  const Json& findings = report["findings"];
  const bool has_altered_parts = std::any_of(findings.begin(), findings.end(), [](const Json& finding) {
    return finding["kind"].get<std::string>().ends_with("_files");
  });
  // What a split has to say about its input, it said when it was made.
  ProgressOnly observer(context.observer);
  Verifier verifier(result, before ? &*before : nullptr, *request, std::move(table));
  verifier.run({context.node, observer, context.has_frames}, has_altered_parts);
  add_findings(result, verifier, before.has_value(), report);
  return report;
}

std::unique_ptr<Request> verify_request() { return std::make_unique<VerifyRequest>(); }

}  // namespace cleave::core
