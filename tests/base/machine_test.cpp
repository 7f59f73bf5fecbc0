#include "base/machine.h"

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "base/hash.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t none = UINT64_MAX;
/// What version 1 shows where there is no limit.
constexpr const char* unlimited = "9223372036854771712\n";

CgroupLimits limits_in(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = std::filesystem::temp_directory_path() / ("cleave-" + hex_text(unique_number()));
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }
  const CgroupLimits limits = CgroupLimits::read(root);
  std::filesystem::remove_all(root);
  return limits;
}

TEST_CASE("cgroup v1: a Slurm job's limits hold for its tasks, with co-mounted controllers and an empty v2 beside") {
  const CgroupLimits limits = limits_in({
      {"proc/self/cgroup", "5:memory:/slurm/job_7/task_0\n3:cpu,cpuacct:/batch/a\n1:name=systemd:/other\n0::/other\n"},
      {"proc/self/mountinfo",
       "25 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
       "30 25 0:26 / /sys/fs/cgroup/unified rw shared:5 - cgroup2 cgroup2 rw\n"
       "31 25 0:27 / /sys/fs/cgroup/cpu,cpuacct rw shared:6 master:1 - cgroup cgroup rw,cpu,cpuacct\n"
       "32 25 0:28 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"},
      {"sys/fs/cgroup/memory/memory.limit_in_bytes", unlimited},
      {"sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "4000\n"},
      {"sys/fs/cgroup/memory/slurm/job_7/task_0/memory.limit_in_bytes", unlimited},
      {"sys/fs/cgroup/memory/batch/memory.limit_in_bytes", "10\n"},
      {"sys/fs/cgroup/cpu,cpuacct/batch/cpu.cfs_quota_us", "250000\n"},
      {"sys/fs/cgroup/cpu,cpuacct/batch/cpu.cfs_period_us", "100000\n"},
      {"sys/fs/cgroup/cpu,cpuacct/batch/a/cpu.cfs_quota_us", "-1\n"},
      {"sys/fs/cgroup/cpu,cpuacct/batch/a/cpu.cfs_period_us", "100000\n"},
  });
  CHECK(limits.memory == 4000);
  CHECK(limits.cores == 3);
}

TEST_CASE("cgroup v1: a container sees only its subtree, and obeys the parent that it cannot see") {
  const CgroupLimits limits = limits_in({
      {"proc/self/cgroup", "2:cpu,memory:/pods/a\\x2db:c/inner\n"},
      {"proc/self/mountinfo",
       "31 25 0:27 /pods/a\\134x2db:c /my\\040groups ro - cgroup cgroup rw,cpu,memory\n"
       "32 25 0:27 /pods/neighbour /neighbour ro - cgroup cgroup rw,cpu,memory\n"},
      {"my groups/memory.limit_in_bytes", unlimited},
      {"my groups/memory.stat", "cache 0\nhierarchical_memory_limit 5000\nhierarchical_memsw_limit 9000\n"},
      {"my groups/inner/cpu.cfs_quota_us", "50000\n"},
      {"my groups/inner/cpu.cfs_period_us", "100000\n"},
      {"neighbour/memory.limit_in_bytes", "10\n"},
  });
  CHECK(limits.memory == 5000);
  CHECK(limits.cores == 1);
}

TEST_CASE("cgroup v2: the tightest ancestor counts, and max is no limit") {
  std::map<std::string, std::string> files{
      {"proc/self/cgroup", "0::/a/b\n"},
      {"proc/self/mountinfo", "30 25 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw,nsdelegate\n"},
      {"sys/fs/cgroup/a/b/memory.max", "max\n"},
      {"sys/fs/cgroup/a/b/cpu.max", "max 100000\n"},
  };
  CHECK(limits_in(files).memory == none);
  CHECK(limits_in(files).cores == none);
  files["sys/fs/cgroup/a/memory.max"] = "7000\n";
  files["sys/fs/cgroup/memory.max"] = "8000\n";
  files["sys/fs/cgroup/cpu.max"] = "400000 100000\n";
  CHECK(limits_in(files).memory == 7000);
  CHECK(limits_in(files).cores == 4);
}

TEST_CASE("a machine without cgroups has no limits") {
  CHECK(limits_in({}).memory == none);
  CHECK(limits_in({}).cores == none);
}

}  // namespace
}  // namespace cleave::core
