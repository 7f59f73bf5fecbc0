// Cuts the power, or fills the disk, at each operation of a command in turn.

#include <doctest/doctest.h>

#include "base/text.h"
#include "cleave/cleave.h"
#include "tests/support/frames.h"
#include "tests/support/simulated_disk.h"

namespace cleave::core {
namespace {

using Files = SimulatedDisk::Files;
using Fault = SimulatedDisk::Fault;

/// How many ways of losing what was not synced are tried at each operation.
constexpr std::uint64_t losses = 6;

/// Without what a run keeps for itself while it lasts.
Files visible(Files files) {
  std::erase_if(files, [](const auto& file) {
    return file.first.find(".cleave-") != std::string::npos || file.first.ends_with("/_pending.json");
  });
  return files;
}

/// Runs `command` on these files with a fault at each operation, and with one after the last. `judge` is told whether
/// the command failed, and looks at the disk once the fault is over.
void at_each_operation(const Files& before, Fault fault, const std::function<void()>& command,
                       const std::function<void(bool failed)>& judge) {
  SimulatedDisk& disk = SimulatedDisk::get();
  disk.reset(before);
  command();
  const std::uint64_t operations = disk.operations();
  for (std::uint64_t first = 0; first <= operations; ++first) {
    for (std::uint64_t loss = 0; loss < (fault == Fault::full ? 1 : losses); ++loss) {
      CAPTURE(first);
      CAPTURE(loss);
      disk.reset(before);
      disk.fail_after(first, fault);
      const bool failed = !error_of(command).empty();
      fault == Fault::full ? disk.end_fault() : disk.reboot(loss * (first + 1));
      judge(failed);
    }
  }
}

Files result_of(const Files& before, const std::function<void()>& command) {
  SimulatedDisk::get().reset(before);
  command();
  return SimulatedDisk::get().files();
}

struct Table {
  std::function<void()> split_into(const std::string& names, const std::string& ratios, bool syncs = true) const {
    std::vector<Option> options{
        {"ratios", ratios}, {"names", names}, {"output", "disk://root/new/out"}, {"rows-per-file", "3"}, {"force"}};
    if (syncs) options.push_back({"sync"});
    return [this, options] { split(frame, options); };
  }

  Cluster cluster = Cluster::embedded(Option{"threads", "1"});
  Frame frame = numbered_frame(cluster, even_layout(8, 4));
};

const std::string manifest = "new/out/_manifest.json";

}  // namespace

TEST_CASE_FIXTURE(Table, "with --sync, what is left is the old result, the new one, or no manifest") {
  const auto command = split_into("train,valid", "1:1");
  for (const Files& old_result : {Files{}, result_of({}, split_into("train,test", "3:1"))}) {
    const Files new_result = result_of(old_result, command);
    REQUIRE(new_result.size() == 5);
    for (const Fault fault : {Fault::power_cut, Fault::full}) {
      std::set<std::string> outcomes;
      at_each_operation(old_result, fault, command, [&](bool failed) {
        const Files left = visible(SimulatedDisk::get().files());
        const std::string outcome = left == new_result ? "new" : left == old_result ? "old" : "no manifest";
        outcomes.insert(outcome);
        if (!failed) CHECK(outcome == "new");
        if (outcome == "no manifest") CHECK_FALSE(left.contains(manifest));
        // The next run clears up.
        command();
        CHECK(SimulatedDisk::get().files() == new_result);
      });
      CHECK(outcomes.size() == 3);
    }
  }
}

TEST_CASE_FIXTURE(Table, "without --sync, a power cut can leave a manifest without its parts") {
  const auto command = split_into("train,test", "1:1", false);
  const Files whole = result_of({{"new/out/notes.txt", "mine"}}, command);
  bool is_torn = false;
  at_each_operation({{"new/out/notes.txt", "mine"}}, Fault::power_cut, command, [&](bool /*failed*/) {
    const Files left = visible(SimulatedDisk::get().files());
    is_torn |= left.contains(manifest) && left != whole;
  });
  CHECK(is_torn);
}

TEST_CASE_FIXTURE(Table, "with --sync, a single file is the old one or the new one") {
  const Files old_file{{"t.csv", "old\n"}};
  const auto command = [this] { save(frame, "disk://root/t.csv", Option{"sync"}, Option{"force"}); };
  const Files new_file = result_of(old_file, command);
  for (const Fault fault : {Fault::power_cut, Fault::full}) {
    at_each_operation(old_file, fault, command, [&](bool failed) {
      const Files left = visible(SimulatedDisk::get().files());
      CHECK((left == new_file || (failed && left == old_file)));
    });
  }
}

TEST_CASE_FIXTURE(Table, "a snapshot that is being replaced can always be restored, as the old one or the new one") {
  const Frame other = numbered_frame(cluster, even_layout(40, 2));
  const Files old_snapshot = result_of({}, [&] { snapshot({{"t", frame}}, "disk://root/kept"); });
  const auto command = [&] { snapshot({{"t", other}}, "disk://root/kept", {{"force"}}); };
  for (const Fault fault : {Fault::power_cut, Fault::full}) {
    at_each_operation(old_snapshot, fault, command, [&](bool failed) {
      const auto rows = rows_in(cluster, restore(cluster, "disk://root/kept", {{"force"}}).at("t"));
      CHECK((rows == rows_in(cluster, other) || (failed && rows == rows_in(cluster, frame))));
      command();
      CHECK(SimulatedDisk::get().files().size() == 3);
    });
  }
}

}  // namespace cleave::core
