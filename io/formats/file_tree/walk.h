#pragma once

#include <deque>
#include <map>
#include <set>

#include "io/formats/file_tree/file_row.h"
#include "io/input/input.h"

namespace cleave::core {

/// The folder that a table's paths start from.
struct Root {
  /// Absolute, or a URL. Both end in a slash, but the name of the working directory is empty.
  std::string path{};
  std::string name{};
};

/// Finds the files below one root. It follows links, and enters no folder twice.
class Walk {
 public:
  Walk(const Work& work, Root root) : work_(work), root_(std::move(root)), files_(file_system_of(root_.path)) {}

  /// Adds a file or all that is below a folder, by its path relative to the root. The root's own is empty.
  void add(const std::string& path);
  /// The files in the order of their paths' bytes. Those paths last as long as the walk.
  Array<ListedFile> finish(Remarks& remarks);
  /// What links lead to or through, and output must not replace: each such folder, and one file of any other folder.
  std::vector<std::string> linked_paths() const;

 private:
  void follow_link(const std::string& path);
  void take(const std::string& folder, const FolderEntry& entry);
  void enter(const std::string& folder);
  void find_results_in(const std::string& folder);
  std::string_view keep(std::string_view folder, std::string_view name);

  const Work& work_;
  Root root_;
  FileSystem& files_;
  Array<ListedFile> found_;
  std::deque<std::string> paths_;
  /// Folders to enter, each with its identity. Those behind links come last, so that a folder keeps its own name.
  std::vector<std::pair<std::string, std::string>> folders_;
  std::set<std::pair<std::string, std::string>> linked_folders_;
  std::set<std::string> entered_;
  /// The parts of cleave's results that lie among the files.
  std::set<std::string> earlier_parts_;
  /// By their folders.
  std::map<std::string, std::string> linked_;
  Cases litter_;
  Cases parts_;
  Cases loops_;
  Cases dead_links_;
  Cases devices_;
};

}  // namespace cleave::core
