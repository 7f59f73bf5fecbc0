#include "io/output/managed_folder.h"

#include <filesystem>

#include "base/text.h"
#include "io/file_system.h"

namespace cleave::core {

void refuse_managed_folder(const std::string& folder, const std::string& name) {
  FileSystem& file_system = file_system_of(folder);
  std::filesystem::path path = folder;
  while (path.has_relative_path() && file_system.real_path(path).empty()) path = path.parent_path();
  // Above a bucket, only the scheme is left.
  std::vector<std::string> folders;
  for (path = file_system.real_path(path); path.has_parent_path() && path.has_relative_path();
       path = path.parent_path())
    folders.push_back(path);

  file_system.for_each(folders.size(), [&](std::size_t i) {
    if (file_system.stat(folders[i] + "/_delta_log").kind != FileInfo::folder) return;
    fail("cannot write in ", printable(name.empty() ? "." : name), ": ", printable(folders[i]),
         " is a Delta Lake table, whose log would not know of the files; write somewhere else");
  });
}

}  // namespace cleave::core
