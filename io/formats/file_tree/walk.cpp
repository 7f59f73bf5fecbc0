#include "io/formats/file_tree/walk.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "io/local_links.h"
#include "io/output/output_folder.h"
#include "io/tree.h"

namespace cleave::core {
namespace {

constexpr std::size_t path_block_size = std::size_t{1} << 20;

}  // namespace

void Walk::add(const std::string& path) {
  const FileInfo info = files_.stat(root_.path + path);
  if (path.empty()) {
    folders_.emplace_back("", info.identity);
    return;
  }
  const std::size_t name = path.rfind('/') + 1;
  const std::vector<std::string> above = split_at(path.substr(0, name), '/');
  if (std::ranges::any_of(above, [](const std::string& step) { return !step.empty() && is_litter(step, true, false); }))
    return litter_.add(root_.name + path);
  take(path.substr(0, name), {path.substr(name), info});
}

/// `folder` is empty, or ends in a slash.
void Walk::take(const std::string& folder, const FolderEntry& entry) {
  const FileInfo& info = entry.info;
  const auto shown = [&] { return cat(root_.name, folder, entry.name); };
  if (is_litter(entry.name, info.kind == FileInfo::folder, folder.empty())) {
    litter_.add(shown());
  } else if (!earlier_parts_.empty() && earlier_parts_.contains(folder + entry.name)) {
    parts_.add(shown());
  } else if (info.kind == FileInfo::file) {
    if (info.is_link) follow_link(cat(root_.path, folder, entry.name));
    found_.push_back({keep(folder, entry.name), info.stamp.size, info.stamp.modified, keep({}, info.stamp.version)});
  } else if (info.kind == FileInfo::folder && info.is_link) {
    linked_folders_.emplace(cat(folder, entry.name, "/"), info.identity);
  } else if (info.kind == FileInfo::folder) {
    folders_.emplace_back(cat(folder, entry.name, "/"), info.identity);
  } else if (info.kind == FileInfo::stream) {
    devices_.add(shown());
  } else if (info.is_link && info.why_missing != std::errc::permission_denied) {
    dead_links_.add(shown());
  } else {
    fail("cannot read ", printable(shown()), ": ", std::make_error_code(info.why_missing).message());
  }
}

/// A link may lead to another, and breaks if that one is removed.
void Walk::follow_link(const std::string& path) {
  constexpr int most_steps = 40;
  std::string target = target_of_link(path);
  for (int step = 0; step < most_steps && !target.empty(); ++step, target = target_of_link(target))
    linked_.try_emplace(target.substr(0, target.rfind('/')), target);
}

std::vector<std::string> Walk::linked_paths() const {
  std::vector<std::string> paths;
  for (const auto& [folder, path] : linked_) paths.push_back(path);
  return paths;
}

void Walk::enter(const std::string& folder) {
  if (files_.is_local()) find_results_in(folder);
  const std::string name = root_.name + folder;
  files_.visit(root_.path + folder, name.empty() ? "." : name, [&](const FolderEntry& entry) {
    work_.throw_if_cancelled();
    take(folder, entry);
  });
}

/// So that the output may lie inside the input, and the next run does not take it for more rows.
void Walk::find_results_in(const std::string& folder) {
  const std::string path = cat(root_.path, folder, manifest_name);
  if (files_.stat(path).kind != FileInfo::file) return;
  const Json manifest = Json::parse(read_file(path), nullptr, false);
  if (!manifest.contains("format_version") || !manifest.contains("parts")) return;
  for (const Json& part : manifest["parts"]) {
    if (!part.contains("file") || !part["file"].is_string()) continue;
    const std::string file = part["file"];
    // Whoever names the folder of a result means the files of its parts.
    if (folder.empty() && file.find('/') != std::string::npos) continue;
    earlier_parts_.insert(folder + file.substr(0, file.find('/')));
  }
}

std::string_view Walk::keep(std::string_view folder, std::string_view name) {
  const std::size_t size = folder.size() + name.size();
  if (paths_.empty() || paths_.back().size() + size > paths_.back().capacity())
    paths_.emplace_back().reserve(std::max(size, path_block_size));
  const std::string_view block = paths_.back().append(folder).append(name);
  return block.substr(block.size() - size);
}

Array<ListedFile> Walk::finish(Remarks& remarks) {
  std::set<std::string> above;
  for (std::filesystem::path path = files_.real_path(root_.path); files_.is_local() && path.has_relative_path();) {
    path = path.parent_path();
    above.insert(files_.stat(path).identity);
  }
  while (!folders_.empty() || !linked_folders_.empty()) {
    const bool is_linked = folders_.empty();
    const auto [folder, identity] = is_linked ? *linked_folders_.begin() : folders_.back();
    is_linked ? static_cast<void>(linked_folders_.erase(linked_folders_.begin())) : folders_.pop_back();
    if (!files_.is_local() || (!above.contains(identity) && entered_.insert(identity).second)) {
      if (is_linked) linked_[root_.path + folder] = root_.path + folder;
      enter(folder);
    } else if (is_linked) {
      loops_.add(root_.name + folder.substr(0, folder.size() - 1));
    }
  }
  if (found_.size() >= UINT32_MAX) fail(printable(root_.name), " has more than ", with_commas(UINT32_MAX), " files");
  std::ranges::sort(found_, {}, &ListedFile::path);
  found_.resize(std::ranges::unique(found_, {}, &ListedFile::path).begin() - found_.begin());

  const auto tell = [](std::vector<std::string>& to, const Cases& cases, const char* noun, const char* plural) {
    if (cases.count > 0) to.push_back("passed over " + cases.text(noun, "", plural));
  };
  tell(remarks.notes, litter_, "hidden file or piece of litter", "hidden files or pieces of litter");
  tell(remarks.notes, parts_, "part of an earlier result", "parts of earlier results");
  tell(remarks.warnings, loops_, "link that loops or leads to a folder already listed",
       "links that loop or lead to folders already listed");
  tell(remarks.warnings, dead_links_, "link that leads nowhere", "links that lead nowhere");
  tell(remarks.warnings, devices_, "pipe, socket or device", "pipes, sockets or devices");
  return std::move(found_);
}

}  // namespace cleave::core
