#include "io/output/output_folder.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/assert.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/mutex.h"
#include "base/text.h"
#include "io/listing_cache.h"
#include "io/missing.h"
#include "io/output/managed_folder.h"
#include "io/tree.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;
using Listed = OutputFolder::Listed;

constexpr std::string_view staging_prefix = ".cleave-";

/// A manifest is only data, and must not steer a removal out of its folder.
bool stays_inside(const fs::path& path) {
  return !path.empty() && path.is_relative() && std::ranges::count(path, "..") == 0;
}

std::string without_slash(const std::string& name) {
  return name.substr(0, name.size() - (is_tree_name(name) ? 1 : 0));
}

bool is_staging_name(std::string_view name) {
  return name.starts_with(staging_prefix) && name.size() == staging_prefix.size() + 16 &&
         name.find_first_not_of("0123456789abcdef", staging_prefix.size()) == std::string_view::npos;
}

/// Empty if nothing is there. On a server the path itself tells, which spares a request.
std::string identity_of(const std::string& path) {
  FileSystem& file_system = file_system_of(path);
  return file_system.has_latency() ? file_system.real_path(path) : stat_file(path).identity;
}

/// Collects files from a list of parts or shards, or of bare names as version 1 of `_pending.json` has them.
void collect_files(const Json& entries, std::set<Listed>& files) {
  for (const Json& entry : entries.is_array() ? entries : Json::array()) {
    if (entry.contains("shards")) {
      collect_files(entry["shards"], files);
      continue;
    }
    const Json& name = entry.contains("file") ? entry["file"] : entry;
    if (!name.is_string() || !stays_inside(name.get<std::string>())) continue;
    const bool has_proof = entry.contains("bytes") && entry["bytes"].is_number_unsigned() &&
                           entry.contains("checksum") && entry["checksum"].is_string();
    files.insert(has_proof ? Listed{name, entry["bytes"], entry["checksum"]} : Listed{name});
  }
}

void collect_parts(const Json& manifest, std::set<Listed>& files) {
  if (manifest.contains("parts")) collect_files(manifest["parts"], files);
  if (manifest.contains("rejected")) collect_files(Json::array({manifest["rejected"]}), files);
}

/// Asks a store about files and their folders at once. Of many files, a listing mostly shows that none is there.
void look_up(ListingCache& cache, const fs::path& folder, std::span<const std::string> files) {
  constexpr std::size_t few_files = 12;
  if (!file_system_of(folder.native()).has_latency()) return;
  std::set<std::string> paths;
  for (const std::string& file : files) {
    for (fs::path path = file; !path.empty(); path = path.parent_path()) paths.insert(folder / path);
  }
  if (files.size() > few_files) cache.list({folder});
  cache.look_up({paths.begin(), paths.end()});
}

/// A store has no locks. There, a later run takes a folder over by writing its own `_pending.json`.
bool was_taken_over(const fs::path& folder, const fs::path& staging) {
  FileSystem& files = file_system_of(folder.native());
  if (!files.has_latency() || staging.empty()) return false;
  const fs::path path = folder / pending_name;
  const FileInfo info = files.stat(path);
  std::string text(info.stamp.size, 0);
  if (info.kind == FileInfo::file) files.open_listed(path, path, info.stamp)->read_at(0, text);
  return text.find(staging.filename().native()) == std::string::npos;
}

}  // namespace

void refuse_unfinished_result(const std::string& folder, const std::string& name) {
  if (stat_file(fs::path(folder) / manifest_name).is_taken()) return;
  const Json pending = Json::parse(read_file(fs::path(folder) / pending_name), nullptr, false);
  if (!pending.contains("staging") || !pending.contains("files") || pending["files"].empty()) return;
  fail(printable(name),
       " has no manifest, and may lack parts: the run that wrote it was killed, or is not done; repeat it with ",
       flag("force"));
}

Destination OutputTarget::destination(const std::string& relative, const std::string& staging,
                                      std::size_t number) const {
  return {fs::path(folder) / relative, fs::path(name) / relative,
          cat(staging, "/", number, is_tree_name(relative) ? staged_tree_ending : ""), sync};
}

OutputFolder::OutputFolder(OutputTarget target)
    : target_(std::move(target)), files_(file_system_of(target_.folder)), folder_(target_.folder) {
  try {
    prepare();
  } catch (...) {
    clear_up();
    throw;
  }
}

void OutputFolder::prepare() {
  for (const std::string& input : target_.inputs) input_identities_.insert(identity_of(input));
  refuse_managed_folder(folder_, target_.name);
  files_.make_folders(folder_, target_.name, made_folders_);
  ListingCache cache;
  if (!target_.manifest.empty()) cache.look_up({folder_, folder_ / manifest_name, folder_ / pending_name});
  const FileInfo folder = files_.stat(folder_);
  if (folder.kind != FileInfo::folder && folder.is_taken()) fail(printable(target_.name), " is not a folder");
  // Whoever may not look into the folder cannot tell what would be overwritten.
  if (!folder.explanation.empty()) fail("cannot write in ", printable(target_.name), ": ", why_missing(folder));
  staging_ = folder_ / cat(staging_prefix, hex_text(unique_number()));
  if (!target_.manifest.empty()) {
    take_over_old_result();
  } else if (files_.is_local() || files_.has_latency()) {
    // The name follows from the file's, so that the next run finds what a kill left.
    const std::string usual = folder_ / cat(staging_prefix, hex_text(hash_bytes(target_.file)));
    const FileInfo info = files_.stat(usual);
    if (!info.is_taken() || (info.kind == FileInfo::folder && !info.is_link && files_.try_lock(usual, target_.name)))
      clear_staging(staging_ = usual);
  }
  std::vector<std::string> made;
  files_.make_folders(staging_, target_.name, made);
  if (target_.manifest.empty()) lock_ = files_.try_lock(staging_, target_.name);
}

void OutputFolder::take_over_old_result() {
  lock_ = files_.try_lock(folder_, target_.name);
  if (!lock_) fail("another run of cleave is writing in ", printable(target_.name));
  const FileInfo::Kind kind = stat_file(target_.manifest).kind;
  const bool lacks_folder = file_system_of(target_.manifest).is_local() &&
                            stat_file(fs::path(target_.manifest).parent_path()).kind != FileInfo::folder;
  if (lacks_folder || kind == FileInfo::folder || kind == FileInfo::stream)
    fail("cannot write ", shown(target_.manifest), ": it is a folder or a device, or its folder does not exist");
  for (const std::string& path : std::set<std::string>{folder_ / manifest_name, target_.manifest}) {
    const FileInfo info = stat_file(path);
    if (!info.is_taken()) continue;
    const Json manifest = info.kind == FileInfo::file ? Json::parse(read_file(path), nullptr, false) : Json();
    // With a manifest elsewhere, the folder's own is not replaced, so it goes only if it is cleave's.
    if (path != target_.manifest && !(manifest.contains("format_version") && manifest.contains("parts"))) continue;
    refuse_input(path);
    if (!target_.force) fail(shown(path), " exists already; add ", flag("force"), " to replace that result");
    old_manifests_.push_back(path);
    collect_parts(manifest, old_files_);
  }
  take_over_pending();
  for (const Listed& old : old_files_)
    is_tree_name(old.file) ? trees_.refuse_inputs_in(old.file) : refuse_input(folder_ / old.file);
  owns_pending_ = true;
  write_pending(pending_);
}

void OutputFolder::take_over_pending() {
  const Path path = folder_ / pending_name;
  const FileInfo info = files_.stat(path);
  // A power cut can leave it empty.
  if (!info.is_taken() || (info.kind == FileInfo::file && info.stamp.size == 0)) return;
  const Json pending = info.kind == FileInfo::file ? Json::parse(read_file(path), nullptr, false) : Json();
  if (!pending.contains("format_version") || !pending.contains("staging") || !pending["staging"].is_string())
    fail(shown(path), " is in the way: cleave needs that name, and did not write this file");
  if (pending.contains("files")) collect_files(pending["files"], pending_);
  if (!pending_.empty() && !target_.force) {
    fail("an earlier run was killed while it wrote in ", printable(target_.name), "; add ", flag("force"),
         " to clear what it left");
  }
  old_files_.insert(pending_.begin(), pending_.end());
  if (const std::string staging = pending["staging"]; is_staging_name(staging)) clear_staging(folder_ / staging);
}

void OutputFolder::write_pending(const std::set<Listed>& files) const {
  CLEAVE_ASSERT(owns_pending_ && lock_);
  Json pending{{"format_version", 2}, {"staging", fs::path(staging_).filename()}, {"files", Json::array()}};
  for (const auto& [file, bytes, checksum] : files)
    pending["files"].push_back({{"file", file}, {"bytes", bytes}, {"checksum", checksum}});
  const Path path = folder_ / pending_name;
  write_file({path, shown(path), folder_ / cat(staging_prefix, "pending"), target_.sync}, json_text(pending));
}

/// Whether a file or a tree has the size and the checksum that the old result gives it, and lies in the folder itself.
bool OutputFolder::is_old_part(const std::string& file) const {
  const bool is_tree = is_tree_name(file);
  const Path path = folder_ / without_slash(file);
  const FileInfo info = files_.stat(path);
  if (info.kind != (is_tree ? FileInfo::folder : FileInfo::file) || info.is_link) return false;
  if (is_tree && (!files_.is_local() || files_.real_path(path) == files_.real_path(folder_))) return false;
  if (!stays_inside(fs::path(files_.real_path(path)).lexically_relative(files_.real_path(folder_)))) return false;
  for (auto old = old_files_.lower_bound({file}); old != old_files_.end() && old->file == file; ++old) {
    if (is_tree && trees_.is_as_listed(file, old->bytes, old->checksum)) return true;
    if (is_tree || old->checksum.empty() || old->bytes != info.stamp.size) continue;
    if (old->checksum == checksum_text(measure_file(path).checksum)) return true;
  }
  return false;
}

void OutputFolder::check(std::span<const std::string> files) const {
  ListingCache cache;
  look_up(cache, folder_, files);
  for (const std::string& file : files) {
    const Path path = folder_ / file;
    if (path.lexically_normal() == fs::path(target_.manifest).lexically_normal())
      fail(option("manifest"), " names the part ", shown(path));
    for (Path parent = fs::path(file).parent_path(); !parent.empty(); parent = parent.parent_path()) {
      const FileInfo info = files_.stat(folder_ / parent);
      if (info.is_taken() && info.kind != FileInfo::folder && !is_old_part(parent))
        fail(shown(folder_ / parent), " is in the way: it is not a folder");
    }
    if (is_tree_name(file)) {
      trees_.check(file, [this](const std::string& inside) { return is_old_part(inside); });
      continue;
    }
    const FileInfo info = files_.stat(path);
    if (!info.is_taken()) continue;
    refuse_input(path);
    if (info.kind == FileInfo::folder && !info.is_link) fail(shown(path), " is in the way: it is a folder");
    if (!target_.force) fail(shown(path), " exists already; add ", flag("force"), " to replace it");
  }
}

std::vector<std::string> OutputFolder::publish(std::span<const std::string> files, const std::string& manifest,
                                               OldResult old_result) {
  files_.for_each(2, [&](std::size_t step) {
    if (step == 1) return check(files);
    if (owns_pending_ && was_taken_over(folder_, staging_))
      fail("another run of cleave has begun to write in ", printable(target_.name));
  });
  Leftovers leftovers;
  if (!target_.manifest.empty()) leftovers = prepare_replacement(files, manifest);
  // Otherwise a kill could leave parts of two runs side by side.
  if (!target_.manifest.empty() && old_result == OldResult::goes_first)
    remove_old_result(target_.force ? files : files.first(0), leftovers.removed);
  // An empty folder, or one of litter alone, is no earlier result and needs no `force`.
  for (const std::string& file : files) {
    if (is_tree_name(file)) trees_.set_aside(file, staging_);
  }
  commit_files(files);
  if (manifest_draft_) {
    file_system_of(target_.manifest).commit(*manifest_draft_);
  } else if (!target_.manifest.empty()) {
    write_file({target_.manifest, shown(target_.manifest), Path(staging_) / manifest_name}, manifest);
  }
  if (old_result == OldResult::goes_last) {
    std::erase(old_manifests_, target_.manifest);
    remove_old_result({}, leftovers.removed);
  }
  manifest_draft_.reset();
  pending_.clear();
  made_folders_.clear();
  trees_.remove_those_aside();
  // On a store, the staging folder went with its last draft.
  if (files_.has_latency()) staging_.clear();
  clear_up();
  return {leftovers.kept.begin(), leftovers.kept.end()};
}

/// Does all that can be written or decided while the old result is still whole.
OutputFolder::Leftovers OutputFolder::prepare_replacement(std::span<const std::string> new_files,
                                                          const std::string& manifest) {
  // A draft lies on the file system of its file.
  const Path path = target_.manifest;
  const Path draft_path =
      path.parent_path() == folder_ ? Path(staging_) / manifest_name : path.parent_path() / Path(staging_).filename();
  // A store has no disk to run full, and `_pending.json` has shown that the folder may be written.
  if (!files_.has_latency() || path.parent_path() != folder_) {
    manifest_draft_ = {path, shown(path), draft_path, target_.sync};
    const auto draft = file_system_of(target_.manifest).create(*manifest_draft_);
    draft->write(manifest);
    draft->close();
  }
  sync({staging_});

  const std::set<std::string> replaced(new_files.begin(), new_files.end());
  std::vector<std::string> others;
  for (const Listed& old : old_files_) {
    if (!replaced.contains(old.file) && (others.empty() || others.back() != old.file)) others.push_back(old.file);
  }
  Leftovers leftovers;
  Mutex mutex;
  files_.for_each(others.size(), [&](std::size_t i) {
    const bool is_ours = is_old_part(others[i]);
    if (!is_ours && !files_.stat(folder_ / others[i]).is_taken()) return;
    const Lock lock(mutex);
    is_ours ? leftovers.removed.insert(others[i]) : leftovers.kept.insert(shown(folder_ / others[i]));
  });
  std::set<Listed> at_stake = old_files_;
  collect_parts(Json::parse(manifest), at_stake);
  write_pending(at_stake);
  pending_ = std::move(at_stake);
  return leftovers;
}

void OutputFolder::remove_old_result(std::span<const std::string> replaced, const std::set<std::string>& removed) {
  CLEAVE_ASSERT(target_.force || (old_manifests_.empty() && removed.empty()));
  for (const std::string& path : old_manifests_) {
    file_system_of(path).remove(path);
    sync({Path(path).parent_path().string()});
  }
  if (files_.has_latency()) {
    std::vector<std::string> all(replaced.begin(), replaced.end());
    all.insert(all.end(), removed.begin(), removed.end());
    return files_.for_each(all.size(), [&](std::size_t i) { files_.remove(folder_ / all[i]); });
  }
  std::set<std::string> changed;
  const auto remove = [this](const std::string& file) {
    return is_tree_name(file) ? trees_.set_aside(file, staging_) : files_.remove(folder_ / file);
  };
  for (const std::string& file : replaced) {
    if (remove(file)) changed.insert((folder_ / without_slash(file)).parent_path());
  }
  for (const std::string& name : removed) {
    remove(name);
    const std::string file = without_slash(name);
    changed.insert((folder_ / file).parent_path());
    for (Path parent = Path(file).parent_path(); parent.has_filename() && parent != ".";
         parent = parent.parent_path()) {
      if (files_.stat(folder_ / parent).is_link || !files_.remove(folder_ / parent)) break;
      changed.erase(folder_ / parent);
      changed.insert((folder_ / parent).parent_path());
    }
  }
  sync(changed);
}

void OutputFolder::commit_files(std::span<const std::string> files) {
  std::set<std::string> changed;
  for (const std::string& file : files) {
    const Path parent = (folder_ / without_slash(file)).parent_path();
    if (changed.insert(parent).second && file.find('/') != std::string::npos)
      files_.make_folders(parent, target_.name, made_folders_);
  }
  files_.for_each(files.size(), [&](std::size_t i) {
    Destination destination = target_.destination(files[i], staging_, i);
    destination.path = without_slash(destination.path);
    destination.is_durable = false;  // Each folder is synced once, below.
    files_.commit(destination);
  });
  for (const std::string& made : made_folders_) changed.insert(Path(made).parent_path());
  sync(changed);
}

void OutputFolder::sync(const std::set<std::string>& folders) const {
  if (!target_.sync) return;
  for (const std::string& folder : folders) file_system_of(folder).sync_folder(folder, shown(folder));
}

/// Drops the drafts in a staging folder, and then the folder. Whatever else is in it stays.
void OutputFolder::clear_staging(const std::string& staging) const {
  if (const FileInfo info = files_.stat(staging); info.kind != FileInfo::folder || info.is_link) return;
  const std::vector<FolderEntry> entries = files_.list(staging, shown(staging));
  files_.for_each(entries.size(), [&](std::size_t i) {
    const std::string& name = entries[i].name;
    if (parse_count(name) || name == manifest_name || name == pending_name) files_.discard(cat(staging, "/", name));
    const bool is_folder = files_.is_local() && entries[i].info.kind == FileInfo::folder && !entries[i].info.is_link;
    if (is_folder && name.ends_with(staged_tree_ending)) remove_tree(cat(staging, "/", name));
  });
  files_.remove(staging);
}

void OutputFolder::refuse_input(const Path& path) const {
  if (const std::string identity = identity_of(path); !identity.empty() && input_identities_.contains(identity))
    fail(shown(path), " is an input, which is never overwritten; write somewhere else");
}

std::string OutputFolder::shown(const Path& path) const {
  const Path relative = path.lexically_relative(folder_);
  return printable((stays_inside(relative) ? target_.name / relative : path).string());
}

void OutputFolder::clear_up() noexcept try {
  if (manifest_draft_) file_system_of(manifest_draft_->path).discard(manifest_draft_->draft);
  manifest_draft_.reset();
  if (!staging_.empty()) clear_staging(staging_);
  // `_pending.json` leads to the staging folder, so it must outlast that.
  const std::string staging = std::exchange(staging_, {});
  if (!staging.empty() && owns_pending_) sync({folder_.string()});
  if (std::exchange(owns_pending_, false) && pending_.empty() && !was_taken_over(folder_, staging))
    files_.remove(folder_ / pending_name);
  for (; !made_folders_.empty(); made_folders_.pop_back()) files_.remove(made_folders_.back());
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `_pending.json` leads the next run to what is left.
}

}  // namespace cleave::core
