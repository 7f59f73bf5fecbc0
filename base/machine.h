#pragma once

#include <cstdint>
#include <string>

namespace cleave::core {

/// The tightest limits of this process's cgroups, of version 1 or 2, and of their ancestors.
struct CgroupLimits {
  /// Reads /proc and the mounted cgroup file systems under `root`. What cannot be read sets no limit.
  static CgroupLimits read(const std::string& root = "");

  std::uint64_t cores = UINT64_MAX;
  std::uint64_t memory = UINT64_MAX;
};

/// The cores and the bytes of memory that this process may use, within its affinity mask and its cgroup.
unsigned available_cores();
std::uint64_t available_memory();

/// cleave's folder in the one that an XDG variable names, or else in `usual` under the home folder.
std::string user_folder(const char* variable, const char* usual);

/// Where libcleave is installed.
std::string library_folder();

}  // namespace cleave::core
