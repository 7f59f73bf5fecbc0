#include "io/output/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <functional>
#include <iterator>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view pending_name = "_pending.json";
constexpr std::string_view staging_prefix = ".cleave-";

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

/// A manifest is only data, and must not steer a removal out of its folder.
bool stays_inside(const std::string& name) {
  const fs::path path(name);
  return !name.empty() && path.is_relative() && std::ranges::count(path, "..") == 0;
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> identity_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

void write_file(const fs::path& path, const std::string& name, std::string_view text) {
  File file(path, O_WRONLY | O_CREAT | O_TRUNC, name);
  file.write(text);
  file.close();
}

void move_file(const fs::path& from, const fs::path& to, const std::string& name) {
  if (rename(from.c_str(), to.c_str()) != 0) fail_on_file("write", name);
}

void collect_files(const Json& entries, std::vector<std::string>& files) {
  if (!entries.is_array()) return;
  for (const Json& entry : entries) {
    const Json& name = entry.is_object() && entry.contains("file") ? entry["file"] : entry;
    if (entry.is_object() && entry.contains("shards")) {
      for (const Json& shard : entry["shards"]) {
        if (shard.contains("file") && shard["file"].is_string()) files.push_back(shard["file"]);
      }
    } else if (name.is_string()) {
      files.push_back(name);
    }
  }
  std::erase_if(files, std::not_fn(stays_inside));
}

}  // namespace

std::vector<std::string> files_of_manifest(const std::string& text) {
  const Json manifest = Json::parse(text, nullptr, false);
  std::vector<std::string> files;
  if (manifest.contains("parts")) collect_files(manifest["parts"], files);
  if (manifest.contains("rejected")) collect_files(Json::array({manifest["rejected"]}), files);
  return files;
}

OutputFolder::OutputFolder(OutputTarget target) : target_(std::move(target)), folder_(target_.folder) {
  try {
    prepare();
  } catch (...) {
    clear_up();
    throw;
  }
}

OutputFolder::~OutputFolder() { clear_up(); }

void OutputFolder::prepare() {
  for (const std::string& input : target_.inputs) {
    if (const auto id = identity_of(input)) input_ids_.insert(*id);
  }
  fs::path made;
  for (const fs::path& step : folder_) {
    made /= step;
    if (is_there(made)) continue;
    if (mkdir(made.c_str(), 0777) == 0) {
      made_folders_.push_back(made);
    } else if (errno != EEXIST) {
      fail_on_file("make the folder", target_.name);
    }
  }
  if (!fs::is_directory(folder_)) fail(printable(target_.name), " is not a folder");
  staging_ = folder_ / cat(staging_prefix, hex_text(unique_number()));
  target_.manifest.empty() ? clear_old_staging() : take_over_old_result();
  if (mkdir(staging_.c_str(), 0777) != 0) fail_on_file("write in", target_.name.empty() ? "." : target_.name);
  if (!target_.manifest.empty()) return;
  lock_ = File(staging_, O_RDONLY | O_DIRECTORY, target_.name);
  flock(lock_.descriptor(), LOCK_EX | LOCK_NB);
}

/// A single file is staged under a name that follows from its own, so that the next run finds what a kill left.
void OutputFolder::clear_old_staging() {
  const Path usual = folder_ / cat(staging_prefix, hex_text(hash_bytes(target_.file)));
  if (is_there(usual) && flock(File(usual, O_RDONLY | O_DIRECTORY, target_.name).descriptor(), LOCK_EX | LOCK_NB) != 0)
    return;
  fs::remove_all(staging_ = usual);
}

void OutputFolder::take_over_old_result() {
  lock_ = File(folder_, O_RDONLY | O_DIRECTORY, target_.name);
  // Some network file systems have no such locks; then two runs at once go unnoticed.
  if (flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail("another run of cleave is writing in ", printable(target_.name));
  }
  if (!fs::is_directory(fs::path(target_.manifest).parent_path()) || fs::is_directory(target_.manifest)) {
    fail("cannot write ", shown(target_.manifest), ": it is a folder, or its folder does not exist");
  }
  for (const fs::path& manifest : std::set{folder_ / manifest_name, fs::path(target_.manifest)}) {
    if (!is_there(manifest)) continue;
    refuse_input(manifest);
    if (!target_.force) fail(shown(manifest), " exists already; add ", flag("force"), " to replace that result");
    old_manifests_.push_back(manifest);
    std::ranges::move(files_of_manifest(File(manifest, O_RDONLY, shown(manifest)).read_all()),
                      std::back_inserter(old_files_));
  }
  if (const fs::path path = folder_ / pending_name; is_there(path)) {
    const Json pending = Json::parse(File(path, O_RDONLY, shown(path)).read_all(), nullptr, false);
    if (pending.contains("files")) collect_files(pending["files"], left_by_kill_);
    if (!left_by_kill_.empty() && !target_.force) {
      fail("an earlier run was killed while it wrote in ", printable(target_.name), "; add ", flag("force"),
           " to clear what it left");
    }
    old_files_.insert(old_files_.end(), left_by_kill_.begin(), left_by_kill_.end());
    const std::string staging = pending.contains("staging") && pending["staging"].is_string() ? pending["staging"] : "";
    if (staging.starts_with(staging_prefix) && staging.find('/') == std::string::npos) {
      fs::remove_all(folder_ / staging);
      if (!left_by_kill_.empty()) staging_ = folder_ / staging;
    }
  }
  for (const std::string& file : old_files_) refuse_input(folder_ / file);
  owns_pending_ = true;
  // A list of files that a kill left must not be lost to another kill, so it is replaced only by a rename.
  if (left_by_kill_.empty()) {
    write_file(folder_ / pending_name, shown(folder_ / pending_name), pending_text({}));
  }
}

std::string OutputFolder::pending_text(std::span<const std::string> files) const {
  const Json pending{
      {"format_version", 1}, {"staging", staging_.filename()}, {"files", std::vector(files.begin(), files.end())}};
  return json_text(pending);
}

void OutputFolder::check(std::span<const std::string> files) const {
  const std::set<std::string> old(old_files_.begin(), old_files_.end());
  for (const std::string& file : files) {
    const fs::path path = folder_ / file;
    if (path.lexically_normal() == fs::path(target_.manifest).lexically_normal())
      fail(option("manifest"), " names the part ", shown(path));
    for (fs::path parent = fs::path(file).parent_path(); !parent.empty(); parent = parent.parent_path()) {
      if (is_there(folder_ / parent) && !fs::is_directory(folder_ / parent) && !old.contains(parent)) {
        fail(shown(folder_ / parent), " is in the way: it is not a folder");
      }
    }
    if (!is_there(path)) continue;
    refuse_input(path);
    if (fs::is_directory(fs::symlink_status(path))) fail(shown(path), " is in the way: it is a folder");
    if (!target_.force) fail(shown(path), " exists already; add ", flag("force"), " to replace it");
  }
}

void OutputFolder::publish(std::span<const std::string> files, const std::string& manifest) {
  check(files);
  const bool has_manifest = !target_.manifest.empty();
  // Beside its target, which may be on another file system.
  const fs::path staged_manifest = fs::path(target_.manifest).parent_path() == folder_
                                       ? staging_ / manifest_name
                                       : fs::path(target_.manifest).replace_filename(staging_.filename());
  if (has_manifest) {
    stray_manifest_ = staged_manifest;
    write_file(staged_manifest, shown(target_.manifest), manifest);
    std::vector<std::string> at_stake = old_files_;
    at_stake.insert(at_stake.end(), files.begin(), files.end());
    write_file(staging_ / pending_name, shown(folder_ / pending_name), pending_text(at_stake));
    move_file(staging_ / pending_name, folder_ / pending_name, shown(folder_ / pending_name));
    left_by_kill_ = std::move(at_stake);
    remove_old_result(files);
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    const fs::path path = folder_ / files[i];
    std::error_code ignored;  // The rename reports it.
    if (files[i].find('/') != std::string::npos) fs::create_directories(path.parent_path(), ignored);
    move_file(staging_ / std::to_string(i), path, shown(path));
  }
  if (has_manifest) move_file(staged_manifest, target_.manifest, shown(target_.manifest));
  left_by_kill_.clear();
  made_folders_.clear();
  clear_up();
}

void OutputFolder::remove_old_result(std::span<const std::string> new_files) const {
  for (const fs::path& manifest : old_manifests_) fs::remove(manifest);
  if (!target_.force) return;
  const fs::path root = fs::canonical(folder_);
  std::error_code ignored;
  for (const auto files : {std::span<const std::string>(old_files_), new_files}) {
    for (const std::string& file : files) {
      const fs::path parent = fs::canonical((folder_ / file).parent_path(), ignored);
      const fs::path path = parent / fs::path(file).filename();
      // A link could lead out of the folder.
      if (parent.empty() || !stays_inside(path.lexically_relative(root)) || unlink(path.c_str()) != 0) continue;
      for (fs::path empty = parent; empty != root && rmdir(empty.c_str()) == 0;) empty = empty.parent_path();
    }
  }
}

void OutputFolder::refuse_input(const Path& path) const {
  if (const auto id = identity_of(path); id && input_ids_.contains(*id)) {
    fail(shown(path), " is an input, which is never overwritten; write somewhere else");
  }
}

std::string OutputFolder::shown(const Path& path) const {
  const fs::path relative = path.lexically_relative(folder_);
  return printable((stays_inside(relative) ? target_.name / relative : path).string());
}

void OutputFolder::clear_up() noexcept {
  std::error_code ignored;
  if (!staging_.empty()) fs::remove_all(staging_, ignored);
  if (!stray_manifest_.empty()) fs::remove(stray_manifest_, ignored);
  if (std::exchange(owns_pending_, false) && left_by_kill_.empty()) fs::remove(folder_ / pending_name, ignored);
  for (; !made_folders_.empty(); made_folders_.pop_back()) rmdir(made_folders_.back().c_str());
}

}  // namespace cleave::core
