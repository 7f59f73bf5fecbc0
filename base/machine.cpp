#include "base/machine.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/text.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

/// In mountinfo, a backslash and three octal digits stand for a space or a backslash.
fs::path unescaped(std::string path) {
  for (std::size_t at = path.find('\\'); at != std::string::npos && at + 3 < path.size(); at = path.find('\\', at + 1))
    path.replace(at, 4, 1, static_cast<char>(std::strtol(path.substr(at + 1, 3).c_str(), nullptr, 8)));
  return path;
}

/// The folders of a cgroup and of its visible ancestors. `controller` is one of its hierarchy's, or empty in version 2.
std::vector<fs::path> folders_of(const std::string& root, const std::string& controller, const fs::path& cgroup) {
  std::vector<fs::path> folders;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // ID PARENT DEVICE SUBTREE MOUNT_POINT OPTIONS [TAGS...] - TYPE SOURCE CONTROLLERS
    const std::vector<std::string> fields = split_at(line, ' ');
    if (fields.size() < 10 || fields.end()[-3] != (controller.empty() ? "cgroup2" : "cgroup")) continue;
    if (!controller.empty() && std::ranges::count(split_at(fields.back(), ','), controller) == 0) continue;
    // A container mounts only its own subtree of the hierarchy.
    const fs::path below = cgroup.lexically_relative(unescaped(fields[3]));
    if (below.empty() || *below.begin() == "..") continue;
    folders.emplace_back(root + unescaped(fields[4]).string());
    for (const fs::path& name : below) folders.push_back(folders.back() / name);
  }
  return folders;
}

/// "max", -1 and missing files all mean no limit.
void apply_limits(const fs::path& folder, CgroupLimits& limits) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::ifstream(folder / "cpu.max") >> quota >> period;
  std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
  std::ifstream(folder / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) limits.cores = std::min<std::uint64_t>(limits.cores, (quota + period - 1) / period);
  std::uint64_t bytes = 0;
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (std::ifstream(folder / name) >> bytes) limits.memory = std::min(limits.memory, bytes);
  }
  // Version 1 also tells the limit of the ancestors that a container cannot see.
  std::ifstream statistics(folder / "memory.stat");
  for (std::string name; statistics >> name >> bytes;) {
    if (name == "hierarchical_memory_limit") limits.memory = std::min(limits.memory, bytes);
  }
}

const CgroupLimits& own_limits() {
  static const CgroupLimits limits = CgroupLimits::read();
  return limits;
}

}  // namespace

CgroupLimits CgroupLimits::read(const std::string& root) {
  CgroupLimits limits;
  std::ifstream lines(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string cgroup;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, cgroup)) {
    if (!controllers.empty() && controllers.find("cpu") == std::string::npos &&
        controllers.find("memory") == std::string::npos)
      continue;
    const std::string first = controllers.substr(0, controllers.find(','));
    for (const fs::path& folder : folders_of(root, first, cgroup)) apply_limits(folder, limits);
  }
  return limits;
}

unsigned available_cores() {
  cpu_set_t allowed;
  const auto cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<unsigned>(std::clamp<std::uint64_t>(cores, 1, own_limits().cores));
}

std::uint64_t available_memory() {
  return std::min<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), own_limits().memory);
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
