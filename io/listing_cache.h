#pragma once

#include <map>
#include <optional>

#include "io/file_system.h"

namespace cleave::core {

/// While it lasts, a file system with latency answers this thread from what it has told it before. A walk of many
/// folders asks several questions about each, and one listing answers them all.
class ListingCache {
 public:
  ListingCache();
  ~ListingCache();
  ListingCache(const ListingCache&) = delete;
  ListingCache& operator=(const ListingCache&) = delete;

  /// Asks now, at the same time, what the walk would ask one by one. Paths on other file systems are passed over, and
  /// so are failures, which the walk meets again if it gets there.
  void look_up(const std::vector<std::string>& paths);
  void list(const std::vector<std::string>& folders);

  /// For file systems. Without a cache on this thread, they find nothing and keep nothing.
  static std::optional<FileInfo> find_info(const std::string& path);
  static std::optional<std::vector<FolderEntry>> find_entries(const std::string& folder);
  static void remember(const std::string& folder, const std::vector<FolderEntry>& entries);

 private:
  ListingCache* outer_;
  std::map<std::string, FileInfo> infos_;
  /// By their real paths, and each in the order of its names.
  std::map<std::string, std::vector<FolderEntry>> folders_;
};

}  // namespace cleave::core
