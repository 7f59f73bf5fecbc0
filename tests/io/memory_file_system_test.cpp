// Adds a file system with no other change to the source, and injects faults through it. Like an object store, it has
// no folders, and the bytes of a file are nowhere to be read until its upload is completed.

#include <doctest/doctest.h>

#include <map>
#include <mutex>

#include "base/text.h"
#include "cleave/cleave.h"
#include "io/file_system.h"
#include "tests/support/frames.h"

namespace cleave::core {
namespace {

using Objects = std::map<std::string, std::string>;

class MemoryFileSystem final : public FileSystem {
 public:
  Objects objects;
  /// By their drafts.
  Objects uploads;
  std::uint64_t operations = 0;
  /// The operations with these numbers fail.
  std::uint64_t first_fault = UINT64_MAX;
  std::uint64_t last_fault = UINT64_MAX;

  FileInfo stat(const std::string& path) override {
    const auto lock = operate();
    return info_of(path);
  }

  std::vector<FolderEntry> list(const std::string& folder, const std::string&) override {
    const auto lock = operate();
    const std::string prefix = as_prefix(folder);
    std::vector<FolderEntry> entries;
    for (auto at = objects.lower_bound(prefix); at != objects.end() && at->first.starts_with(prefix); ++at) {
      const std::string name = split_at(at->first.substr(prefix.size()), '/').front();
      if (entries.empty() || entries.back().name != name) entries.push_back({name, info_of(prefix + name)});
    }
    return entries;
  }

  std::unique_ptr<FileReader> open(const std::string& path, const std::string& name) override {
    const auto lock = operate();
    if (!objects.contains(path)) fail("cannot read ", name);
    return std::make_unique<Download>(*this, objects[path]);
  }

  std::unique_ptr<FileWriter> create(const Destination& destination) override {
    const auto lock = operate();
    objects[destination.draft] = "an upload's id";
    uploads[destination.draft].clear();
    return std::make_unique<Upload>(*this, destination.draft);
  }

  void commit(const Destination& destination) override {
    const auto lock = operate();
    objects[destination.path] = uploads.at(destination.draft);
    uploads.erase(destination.draft);
    objects.erase(destination.draft);
  }

  void discard(const std::string& draft) override {
    const auto lock = operate();
    uploads.erase(draft);
    objects.erase(draft);
  }

  bool remove(const std::string& path) override {
    const auto lock = operate();
    return objects.erase(path) > 0;
  }

 private:
  struct Download final : FileReader {
    Download(MemoryFileSystem& from, std::string content) : store(from), bytes(std::move(content)) {}
    std::size_t read_at(std::uint64_t offset, std::span<char> into) const override {
      const auto lock = store.operate();
      return bytes.copy(into.data(), into.size(), offset);
    }
    FileStamp stamp() const override { return {bytes.size()}; }

    MemoryFileSystem& store;
    std::string bytes;
  };

  struct Upload final : FileWriter {
    Upload(MemoryFileSystem& to, std::string path) : store(to), draft(std::move(path)) {}
    void write(std::string_view bytes) override {
      const auto lock = store.operate();
      store.uploads[draft] += bytes;
    }
    void close() override { const auto lock = store.operate(); }

    MemoryFileSystem& store;
    std::string draft;
  };

  std::unique_lock<std::mutex> operate() {
    std::unique_lock lock(mutex_);
    if (const std::uint64_t number = operations++; number >= first_fault && number <= last_fault)
      fail("injected fault");
    return lock;
  }

  static std::string as_prefix(const std::string& folder) { return folder.ends_with('/') ? folder : folder + "/"; }

  FileInfo info_of(const std::string& path) const {
    if (objects.contains(path)) return {FileInfo::file, {objects.at(path).size()}, path};
    const auto below = objects.lower_bound(as_prefix(path));
    if (below == objects.end() || !below->first.starts_with(as_prefix(path))) return {};
    return {FileInfo::folder, {}, path};
  }

  std::mutex mutex_;
};

MemoryFileSystem memory;
const bool is_registered = register_file_system("mem", memory);

const Objects inputs{{"mem://b/in/year=1/a.csv", "n\n1\n2\n3\n"},
                     {"mem://b/in/year=2/a.csv", "n\n4\n5\n6\n"},
                     {"mem://b/out/notes.txt", "mine"}};

void reset(const Objects& objects) {
  memory.objects = objects;
  memory.uploads.clear();
  memory.operations = 0;
  memory.first_fault = memory.last_fault = UINT64_MAX;
}

/// Returns the error, if any. The cluster has ended by then, so nothing touches the store any more.
std::string run_split(const std::string& ratios, const std::string& names) {
  return error_of([&] {
    const Cluster cluster = Cluster::embedded(Option{"threads", "1"});
    split(load(cluster, "mem://b/in"), Ratios{ratios}, InOrder{}, Option{"names", names},
          Option{"output", "mem://b/out"}, Option{"force"});
  });
}

/// Without what a run keeps for itself while it lasts.
Objects visible(Objects objects) {
  std::erase_if(objects, [](const auto& object) {
    return object.first.find("/.cleave-") != std::string::npos || object.first.ends_with("/_pending.json");
  });
  return objects;
}

}  // namespace

TEST_CASE("a split reads and writes a file system in memory") {
  REQUIRE(is_registered);
  reset(inputs);
  REQUIRE(run_split("2:1", "train,test") == "");
  CHECK(memory.objects["mem://b/out/train.csv"] == "n,year\n1,1\n2,1\n3,1\n4,2\n");
  CHECK(memory.objects["mem://b/out/test.csv"] == "n,year\n5,2\n6,2\n");
  CHECK(memory.objects.size() == inputs.size() + 3);
  CHECK(memory.uploads.empty());
  CHECK(load(Cluster::embedded(), "mem://b/**/t*.csv").rows() == 6);
}

TEST_CASE("a fault at any operation leaves the old result, the new one, or no manifest") {
  reset(inputs);
  REQUIRE(run_split("2:1", "train,test") == "");
  const Objects old_result = memory.objects;
  reset(old_result);
  REQUIRE(run_split("1:1", "train,valid") == "");
  const Objects new_result = memory.objects;
  const std::uint64_t operations = memory.operations;
  REQUIRE(!new_result.contains("mem://b/out/test.csv"));

  std::map<std::string, int> outcomes;
  // If all later operations fail too, nothing is tidied, as after a kill.
  for (const bool is_lasting : {false, true}) {
    for (std::uint64_t fault = 0; fault < operations; ++fault) {
      CAPTURE(fault);
      CAPTURE(is_lasting);
      reset(old_result);
      memory.first_fault = fault;
      memory.last_fault = is_lasting ? UINT64_MAX : fault;
      const bool failed = !run_split("1:1", "train,valid").empty();
      const bool has_manifest = memory.objects.contains("mem://b/out/_manifest.json");
      ++outcomes[!failed ? "new" : has_manifest ? "old" : "none"];
      if (!failed || has_manifest) CHECK(visible(memory.objects) == (failed ? old_result : new_result));
      if (failed && !is_lasting) CHECK(memory.uploads.empty());

      memory.first_fault = memory.last_fault = UINT64_MAX;
      CHECK(run_split("1:1", "train,valid") == "");
      CHECK(memory.objects == new_result);
      CHECK(memory.uploads.empty());
    }
  }
  CHECK(outcomes.size() == 3);
}

}  // namespace cleave::core
