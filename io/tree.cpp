#include "io/tree.h"

#include <algorithm>
#include <filesystem>

#include "base/hash.h"
#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::string_view litter_folders[] = {"__macosx",     "__pycache__", "@eadir",
                                               "$recycle.bin", "lost+found",  "system volume information"};
constexpr std::string_view litter_files[] = {"thumbs.db", "ehthumbs.db",    "desktop.ini",
                                             "icon\r",    "_manifest.json", "_pending.json"};
/// Deeper down, such a file may be a document among documents.
constexpr std::string_view litter_at_top[] = {"readme",  "readme.md",  "readme.txt",
                                              "license", "license.md", "license.txt"};

bool equals_in_any_case(std::string_view name, std::string_view small) {
  return name.size() == small.size() && lower(name) == small;
}

Written share_of(std::string_view path, std::uint64_t bytes, std::string_view mark) {
  return {bytes, hash_bytes(cat(path, '\0', mark))};
}

void remove_below(FileSystem& files, const std::string& folder, const std::string& heir, bool is_top) {
  std::vector<std::string> folders;
  files.visit(folder, folder, [&](const FolderEntry& entry) {
    const std::string path = cat(folder, "/", entry.name);
    const bool is_folder = entry.info.kind == FileInfo::folder && !entry.info.is_link;
    if (!is_litter(entry.name, is_folder, is_top)) {
      is_folder ? folders.push_back(entry.name) : static_cast<void>(files.remove(path));
    } else if (!heir.empty()) {
      std::vector<std::string> made;
      files.make_folders(heir, heir, made);
      files.commit({.path = cat(heir, "/", entry.name), .name = cat(heir, "/", entry.name), .draft = path});
    }
  });
  for (const std::string& name : folders)
    remove_below(files, cat(folder, "/", name), heir.empty() ? heir : cat(heir, "/", name), false);
  files.remove(folder);
}

}  // namespace

bool is_litter(std::string_view name, bool is_folder, bool is_at_top) {
  const auto is_among = [name](const auto& known) {
    return std::ranges::any_of(known, [name](std::string_view small) { return equals_in_any_case(name, small); });
  };
  // An underscore hides nothing here: cameras name photos _DSC0001.JPG.
  if (name.empty() || name.starts_with('.')) return true;
  if (is_folder) return is_among(litter_folders);
  return name.starts_with("~$") || name.ends_with(":Zone.Identifier") || name.ends_with(".cache") ||
         is_among(litter_files) || (is_at_top && is_among(litter_at_top));
}

Written share_by_content(std::string_view path, const Written& content) {
  return share_of(path, content.bytes, hex_text(content.checksum));
}

Written share_by_stamp(std::string_view path, const FileStamp& stamp) {
  return share_of(path, stamp.size, cat(stamp.size, " ", stamp.modified));
}

Written share_of_symbolic_link(std::string_view path) { return share_of(path, 0, "link"); }

void add_share(Written& tree, const Written& share) {
  tree.bytes += share.bytes;
  tree.checksum += share.checksum;
}

void visit_tree(const std::string& folder, const std::function<void(const std::string&, const FileInfo&)>& visitor) {
  for (std::vector<std::string> pending{""}; !pending.empty();) {
    const std::string below = std::move(pending.back());
    pending.pop_back();
    const std::string path = std::filesystem::path(folder) / below;
    file_system_of(folder).visit(path, path, [&](const FolderEntry& entry) {
      const bool is_folder = entry.info.kind == FileInfo::folder && !entry.info.is_link;
      if (is_litter(entry.name, is_folder, below.empty())) return;
      is_folder ? pending.push_back(cat(below, entry.name, "/")) : visitor(below + entry.name, entry.info);
    });
  }
}

Written measure_stamps(const std::string& tree) {
  Written all;
  visit_tree(tree, [&](const std::string& path, const FileInfo& info) {
    add_share(all, info.is_link ? share_of_symbolic_link(path) : share_by_stamp(path, info.stamp));
  });
  return all;
}

Written measure_contents(const std::string& tree, const std::function<void()>& between_blocks) {
  Written all;
  visit_tree(tree, [&](const std::string& path, const FileInfo& info) {
    const bool is_copy = info.kind == FileInfo::file && !info.is_link;
    add_share(all, is_copy ? share_by_content(path, measure_file(std::filesystem::path(tree) / path, between_blocks))
                           : share_of_symbolic_link(path));
  });
  return all;
}

std::string file_newer_than(const std::string& tree, const FileStamp& manifest) {
  std::string newer;
  visit_tree(tree, [&](const std::string& path, const FileInfo& info) {
    if (info.stamp.modified > manifest.modified && (newer.empty() || path < newer)) newer = path;
  });
  return newer;
}

void remove_tree(const std::string& tree, const std::string& heir) {
  remove_below(file_system_of(tree), tree, heir, true);
}

}  // namespace cleave::core
