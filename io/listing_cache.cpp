#include "io/listing_cache.h"

#include <algorithm>
#include <utility>

#include "cleave/error.h"

namespace cleave::core {
namespace {

thread_local ListingCache* current_cache = nullptr;

std::string real_path(const std::string& path) { return file_system_of(path).real_path(path); }

/// The answers for those paths that are on the file system of the first, if that has latency.
template <class Answer>
std::map<std::string, Answer> ask_all(const std::vector<std::string>& paths,
                                      Answer (*ask)(FileSystem&, const std::string&)) {
  if (paths.empty() || !file_system_of(paths.front()).has_latency()) return {};
  FileSystem& files = file_system_of(paths.front());
  std::vector<std::optional<Answer>> answers(paths.size());
  try {
    files.for_each(paths.size(), [&](std::size_t i) {
      if (&file_system_of(paths[i]) == &files) answers[i] = ask(files, paths[i]);
    });
  } catch (const Error& error) {
    if (error.failure() == Failure::cancelled) throw;
  }
  std::map<std::string, Answer> found;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (std::optional<Answer>& answer = answers[i]) found.emplace(paths[i], std::move(*answer));
  }
  return found;
}

}  // namespace

ListingCache::ListingCache() : outer_(std::exchange(current_cache, this)) {}

ListingCache::~ListingCache() { current_cache = outer_; }

void ListingCache::look_up(const std::vector<std::string>& paths) {
  if (paths.size() < 2 || !file_system_of(paths.front()).has_latency()) return;
  std::vector<std::string> unknown;
  std::ranges::copy_if(paths, std::back_inserter(unknown),
                       [](const std::string& path) { return file_system_of(path).has_latency() && !find_info(path); });
  infos_.merge(ask_all<FileInfo>(unknown, [](FileSystem& files, const std::string& path) { return files.stat(path); }));
}

void ListingCache::list(const std::vector<std::string>& folders) {
  std::vector<std::string> unknown;
  std::ranges::copy_if(folders, std::back_inserter(unknown), [this](const std::string& folder) {
    return file_system_of(folder).has_latency() && !folders_.contains(real_path(folder));
  });
  const auto listed = ask_all<std::vector<FolderEntry>>(
      unknown, [](FileSystem& files, const std::string& folder) { return files.list(folder, folder); });
  for (const auto& [folder, entries] : listed) remember(folder, entries);
}

std::optional<FileInfo> ListingCache::find_info(const std::string& path) {
  if (current_cache == nullptr) return std::nullopt;
  if (const auto found = current_cache->infos_.find(path); found != current_cache->infos_.end()) return found->second;
  if (is_web_address(path)) return std::nullopt;
  const std::string real = real_path(path);
  const std::size_t slash = real.rfind('/');
  if (slash == std::string::npos || slash <= real.find("//") + 1) return std::nullopt;
  const auto parent = current_cache->folders_.find(real.substr(0, slash));
  if (parent == current_cache->folders_.end()) {
    const std::string folder = real.substr(0, slash + 1);
    const auto above = folder != path ? find_info(folder) : std::nullopt;
    return above && !above->is_taken() && above->explanation.empty() ? above : std::nullopt;
  }
  // A store may have an object and a folder of one name.
  FileInfo info;
  for (const FolderEntry& entry :
       std::ranges::equal_range(parent->second, real.substr(slash + 1), {}, &FolderEntry::name)) {
    const bool is_folder = entry.info.kind == FileInfo::folder;
    if (path.ends_with('/') ? is_folder : !is_folder || !info.is_taken()) info = entry.info;
  }
  return info;
}

std::optional<std::vector<FolderEntry>> ListingCache::find_entries(const std::string& folder) {
  if (current_cache == nullptr) return std::nullopt;
  const auto found = current_cache->folders_.find(real_path(folder));
  return found == current_cache->folders_.end() ? std::nullopt : std::optional(found->second);
}

void ListingCache::remember(const std::string& folder, const std::vector<FolderEntry>& entries) {
  if (current_cache == nullptr) return;
  std::ranges::sort(current_cache->folders_[real_path(folder)] = entries, {}, &FolderEntry::name);
}

}  // namespace cleave::core
