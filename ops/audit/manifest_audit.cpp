// The audit of a folder that has a manifest.

#include <filesystem>

#include "base/text.h"
#include "io/table/member_columns.h"
#include "io/tree.h"
#include "ops/audit/audit.h"
#include "ops/divide/split.h"
#include "ops/table/id_columns.h"
#include "split/image/image_hashes.h"
#include "split/methods/split_method.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

class ManifestAuditor {
 public:
  ManifestAuditor(Job& job, const RecordedResult& result, const AuditRequest& asked, DamagedFiles& damaged)
      : job_(job),
        result_(result),
        request_(result.request()),
        reading_(result.reading_of_parts(asked.input)),
        asked_(asked.checks),
        damaged_(damaged),
        has_frames_(asked.parts_are_frames) {
    std::ranges::copy(request_->input.reading.named_columns, std::back_inserter(reading_.named_columns));
    if (const auto* split = dynamic_cast<const SplitRequest*>(request_.get())) split_ = &split->spec;
    AuditSpec all_checks = asked_;
    request_->promise(all_checks, [](std::string_view /*given_as*/, const auto& columns) { return columns; });
    for (const SimilarColumn& each : all_checks.text.similar) reading_.image_columns.push_back(each.column);
  }

  AuditReport run() && {
    if (!has_frames_) check_files();
    std::map<std::string, std::vector<const Json*>> splits;
    for (const Json& part : result_.manifest.at("parts")) {
      const fs::path name = part.at("name").get<std::string>();
      splits[split_ != nullptr ? name.parent_path().string() : ""].push_back(&part);
    }
    for (auto [name, parts] : splits) {
      if (split_ != nullptr && split_->pairs) {
        // The holdout of pairs lies beside their folders. It is read with each, since it may settle a column's type.
        if (parts.size() == 1) continue;
        if (const auto above = splits.find(fs::path(name).parent_path()); above != splits.end())
          parts.push_back(above->second.front());
      }
      audit_split(name, parts);
    }
    return std::move(out_);
  }

 private:
  void check_files() {
    using enum RecordedResult::FileState;
    const auto states = result_.check_files(job_, reading_.upload);
    const std::vector<const Json*> files = result_.files();
    Json altered_files = Json::array();
    Json missing_files = Json::array();
    for (const Json* file : files) {
      out_.inputs.push_back(absolute_path(result_.path_of(file)));
      if (states.at(file) == whole) continue;
      const bool is_there = states.at(file) == altered;
      const std::string path = result_.path_of(file);
      const bool is_damaged = damaged_.problems.contains(path);
      if (is_damaged)
        job_.observer().note(cat("the rows of ", printable(path), " were not checked: ", damaged_.problems[path]));
      is_there && !is_damaged ? altered_.push_back(path) : static_cast<void>(left_out_.insert(file));
      (is_there ? altered_files : missing_files).push_back({{"file", file->at("file")}});
      if (is_there && is_tree_name(path)) altered_files.back()["problem"] = change_in_tree(file->at("file"), path);
    }
    out_.files = files.size();
    out_.add_file_finding("altered_files", std::move(altered_files));
    out_.add_file_finding("missing_files", std::move(missing_files));
  }

  std::string change_in_tree(const std::string& name, const std::string& path) const {
    const FileInfo manifest = stat_file(RecordedResult::manifest_of(result_.folder));
    const bool is_here = manifest.kind == FileInfo::file && stat_file(path).kind == FileInfo::folder;
    const std::string newer = is_here ? file_newer_than(absolute_path(path), manifest.stamp) : "";
    return newer.empty() ? name + " has gained, lost or changed a file"
                         : cat(name, newer, " is newer than the manifest");
  }

  void audit_split(const std::string& name, const std::vector<const Json*>& entries) {
    damaged_.suspects = {std::nullopt, altered_, reading_};
    damaged_.are_altered = true;
    const std::optional<Parts> parts = has_frames_ ? frame_parts(entries) : load_parts(entries);
    damaged_.suspects.reset();
    if (!parts) return;
    out_.splits.push_back(audit_parts(job_, *parts, checks_for(names_of(parts->frame.schema)), out_.matches));
    if (!name.empty()) out_.splits.back()["name"] = name;
  }

  /// Nothing if none of their files is left.
  std::optional<Parts> load_parts(const std::vector<const Json*>& entries) {
    TableRef table{std::nullopt, {}, reading_};
    std::vector<std::string> names;
    std::vector<std::uint32_t> part_of_file;
    bool has_rows = false;
    for (const Json* part : entries) {
      for (const Json* file : RecordedResult::files_of(*part)) {
        if (left_out_.contains(file)) continue;
        table.paths.push_back(result_.path_of(file));
        part_of_file.push_back(names.size());
        has_rows |= part->at("rows") != 0;
      }
      if (!part_of_file.empty() && part_of_file.back() == names.size()) names.push_back(part->at("name"));
    }
    if (names.empty()) return std::nullopt;
    if (!has_rows) return Parts{.names = names, .rows = std::vector<std::uint64_t>(names.size())};

    OpenTable open = OpenTable::of(job_, table);
    last_column_ = open.names()[open.selected().back()];
    if (reading_.columns.empty()) open = with_paths_selected(job_, std::move(open), reading_.named_columns);
    Table& files = *open.rows.table;
    PartRows rows{load_files(job_, files, Keep::while_few, false), {}};
    for (const Piece& piece : files.pieces) rows.part_of_chunk.push_back(part_of_file[piece.file]);
    return parts_of({rows}, names, *entries.front());
  }

  Parts frame_parts(const std::vector<const Json*>& entries) const {
    std::vector<PartRows> rows;
    std::vector<std::string> names;
    for (const Json* part : entries) {
      const FrameInfo& given = job_.frame(part - &result_.manifest.at("parts").front());
      const FrameInfo frame =
          with_hashed_images(job_, with_member_columns(job_, given, reading_), reading_.image_columns);
      rows.push_back({frame, std::vector(frame.homes.size(), static_cast<std::uint32_t>(names.size()))});
      names.push_back(part->at("name"));
    }
    return parts_of(rows, names, *entries.front());
  }

  Parts parts_of(const std::vector<PartRows>& rows, const std::vector<std::string>& names, const Json& first) const {
    const bool is_tagged = split_ != nullptr && split_->tag;
    Parts parts = is_tagged ? tagged_parts(rows.front().frame, first) : Parts::of_rows(job_, rows, names);
    if (split_ == nullptr) return parts;
    parts.are_in_order = split_->method().is_chronological();
    for (const std::string& part : parts.names) {
      const std::string own = fs::path(part).filename();
      parts.aside.push_back((own == unused_name && (split_->may_leave_rows() || result_.is_extended())) ||
                            (own == holdout_name && split_->has_holdout()));
    }
    return parts;
  }

  Parts tagged_parts(const FrameInfo& frame, const Json& entry) const {
    std::vector<std::string> names;
    for (const Json& part : entry.value("tags", Json::array())) names.push_back(part.at("name"));
    // Without a header, the tag is known only as the last column.
    const bool is_named = match_column(names_of(frame.schema), *split_->tag).has_value();
    return Parts::of_tagged(job_, frame, is_named ? *split_->tag : last_column_, names);
  }

  /// What was asked for, and what the method promises as far as the parts have its columns.
  AuditSpec checks_for(const std::vector<std::string>& names) const {
    AuditSpec checks = asked_;
    checks.forgives_identical_rows = true;
    if (checks.date_format.empty()) checks.date_format = request_->input.reading.date_format;
    if (names.empty()) return checks;
    request_->promise(checks, [&](std::string_view given_as, const std::vector<std::string>& columns) {
      try {
        find_columns(names, columns);
        return columns;
      } catch (const Error&) {
        job_.observer().note(cat("the parts lack the columns of ", option(given_as), ", so that is not checked"));
        return std::vector<std::string>{};
      }
    });
    return checks;
  }

  Job& job_;
  const RecordedResult& result_;
  std::unique_ptr<DivideRequest> request_;
  /// Null unless it is a split.
  const SplitSpec* split_ = nullptr;
  ReadOptions reading_;
  AuditSpec asked_;
  DamagedFiles& damaged_;
  bool has_frames_;
  /// Of the files that were loaded last, without the paths that options name.
  std::string last_column_;
  /// The files that differ from the manifest but are read, and those that are missing or damaged.
  std::vector<std::string> altered_;
  std::set<const Json*> left_out_;
  AuditReport out_;
};

}  // namespace

AuditReport audit_by_manifest(Job& job, const std::string& folder, const std::string& text, const AuditRequest& asked,
                              DamagedFiles& damaged) {
  const RecordedResult result = RecordedResult::parse(folder, text);
  return ManifestAuditor(job, result, asked, damaged).run();
}

}  // namespace cleave::core
