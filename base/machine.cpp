#include "base/machine.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace cleave::core {
namespace {

/// The folder of this process's cgroup and those of its parents, whose limits hold too.
std::vector<std::filesystem::path> cgroup_folders() {
  std::vector<std::filesystem::path> folders{"/sys/fs/cgroup"};
  std::ifstream membership("/proc/self/cgroup");
  for (std::string line; std::getline(membership, line);) {
    if (!line.starts_with("0::/")) continue;
    for (const auto& name : std::filesystem::path(line.substr(4))) folders.push_back(folders.back() / name);
  }
  return folders;
}

}  // namespace

unsigned available_cores() {
  cpu_set_t allowed;
  auto cores = static_cast<std::uint64_t>(
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
  for (const auto& folder : cgroup_folders()) {
    std::uint64_t quota = 0;
    std::uint64_t period = 0;
    if (std::ifstream(folder / "cpu.max") >> quota >> period && period > 0) {
      cores = std::min(cores, (quota + period - 1) / period);
    }
  }
  return std::max(1U, static_cast<unsigned>(cores));
}

std::uint64_t available_memory() {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const auto& folder : cgroup_folders()) {
    for (const char* name : {"memory.max", "memory/memory.limit_in_bytes"}) {
      if (std::uint64_t limit = 0; std::ifstream(folder / name) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

std::string user_folder(const char* variable, const char* usual) {
  const char* chosen = secure_getenv(variable);
  const char* home = secure_getenv("HOME");
  const std::filesystem::path parent =
      chosen != nullptr && *chosen == '/' ? chosen : std::filesystem::path(home != nullptr ? home : "") / usual;
  return parent / "cleave";
}

std::string library_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&library_folder), &library);
  return std::filesystem::canonical(library.dli_fname).parent_path();
}

}  // namespace cleave::core
