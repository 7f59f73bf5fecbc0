#include "tests/support/simulated_disk.h"

#include <filesystem>

#include "base/assert.h"
#include "base/text.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view root_path = "disk://root";

}  // namespace

struct SimulatedDisk::Inode {
  using Entries = std::map<std::string, std::shared_ptr<Inode>>;

  static void apply(Entries& to, const std::string& name, const std::shared_ptr<Inode>& inode) {
    to.erase(name);
    if (inode) to[name] = inode;
  }

  void sync() {
    is_synced = true;
    synced_entries = entries;
    changes.clear();
  }

  void sync_tree() {
    sync();
    for (const auto& [name, inode] : entries) inode->sync_tree();
  }

  void lose_power(Random* random) {
    if (!is_synced) {
      bytes.resize(random != nullptr ? random->next_below(2) * random->next_below(bytes.size() + 1) : 0);
      if (random != nullptr && random->next_below(2) == 0) std::ranges::fill(bytes, '\0');
    }
    entries = synced_entries;
    for (const auto& [name, inode] : changes) {
      if (random != nullptr && random->next_below(2) == 0) apply(entries, name, inode);
    }
    sync();
    for (const auto& [name, inode] : entries) inode->lose_power(random);
  }

  void collect(const std::string& prefix, Files& files) const {
    for (const auto& [name, inode] : entries) {
      if (!inode->is_folder) files[prefix + name] = inode->bytes;
      inode->collect(prefix + name + "/", files);
    }
  }

  FileInfo info(const std::string& path) const {
    return {is_folder ? FileInfo::folder : FileInfo::file, {bytes.size()}, path};
  }

  bool is_folder = false;
  std::string bytes{};
  bool is_synced = false;
  Entries entries{};
  Entries synced_entries{};
  std::vector<std::pair<std::string, std::shared_ptr<Inode>>> changes{};
};

class SimulatedDisk::Reading final : public FileReader {
 public:
  explicit Reading(std::string bytes) : bytes_(std::move(bytes)) {}
  std::size_t read_at(std::uint64_t offset, std::span<char> into) const override {
    return bytes_.copy(into.data(), into.size(), std::min(offset, bytes_.size()));
  }
  FileStamp stamp() const override { return {bytes_.size()}; }

 private:
  std::string bytes_;
};

class SimulatedDisk::Writing final : public FileWriter {
 public:
  Writing(SimulatedDisk& disk, std::shared_ptr<Inode> file, bool is_durable)
      : disk_(disk), file_(std::move(file)), is_durable_(is_durable) {}

  void write(std::string_view bytes) override {
    const Lock lock(disk_.mutex_);
    disk_.operate(true);
    file_->bytes += bytes;
  }
  void close() override {
    const Lock lock(disk_.mutex_);
    disk_.operate(true);
    if (is_durable_) file_->sync();
  }

 private:
  SimulatedDisk& disk_;
  std::shared_ptr<Inode> file_;
  bool is_durable_;
};

SimulatedDisk& SimulatedDisk::get() {
  static SimulatedDisk disk;
  [[maybe_unused]] static const bool is_registered = register_file_system("disk", disk);
  return disk;
}

void SimulatedDisk::reset(const Files& files) {
  const Lock lock(mutex_);
  root_ = std::make_shared<Inode>(Inode{true});
  for (const auto& [path, bytes] : files) {
    Inode* at = root_.get();
    for (const std::string& name : split_at(path, '/')) {
      at->is_folder = true;
      at = at->entries.try_emplace(name, std::make_shared<Inode>()).first->second.get();
    }
    at->bytes = bytes;
  }
  root_->sync_tree();
  operations_ = 0;
  first_fault_ = UINT64_MAX;
}

void SimulatedDisk::fail_after(std::uint64_t operations, Fault fault) {
  const Lock lock(mutex_);
  first_fault_ = operations_ + operations;
  fault_ = fault;
}

void SimulatedDisk::end_fault() {
  const Lock lock(mutex_);
  first_fault_ = UINT64_MAX;
}

void SimulatedDisk::reboot(std::uint64_t seed) {
  const Lock lock(mutex_);
  Random random(seed);
  root_->lose_power(seed == 0 ? nullptr : &random);
  first_fault_ = UINT64_MAX;
}

SimulatedDisk::Files SimulatedDisk::files() {
  const Lock lock(mutex_);
  Files files;
  root_->collect("", files);
  return files;
}

std::uint64_t SimulatedDisk::operations() {
  const Lock lock(mutex_);
  return operations_;
}

FileInfo SimulatedDisk::stat(const std::string& path) {
  const Lock lock(mutex_);
  operate(false);
  const auto inode = find(path);
  return inode ? inode->info(path) : FileInfo{};
}

std::vector<FolderEntry> SimulatedDisk::list(const std::string& folder, const std::string& name) {
  const Lock lock(mutex_);
  operate(false);
  const auto inode = find(folder);
  if (!inode) fail("cannot read ", name);
  std::vector<FolderEntry> entries;
  for (const auto& [entry, inner] : inode->entries) entries.push_back({entry, inner->info(cat(folder, "/", entry))});
  return entries;
}

std::unique_ptr<FileReader> SimulatedDisk::open(const std::string& path, const std::string& name) {
  const Lock lock(mutex_);
  operate(false);
  const auto inode = find(path);
  if (!inode) fail("cannot read ", name);
  return std::make_unique<Reading>(inode->bytes);
}

std::unique_ptr<FileWriter> SimulatedDisk::create(const Destination& destination) {
  const Lock lock(mutex_);
  operate(true);
  const auto file = std::make_shared<Inode>();
  link(destination.draft, file);
  return std::make_unique<Writing>(*this, file, destination.is_durable);
}

void SimulatedDisk::commit(const Destination& destination) {
  Lock lock(mutex_);
  operate(true);
  const auto file = find(destination.draft);
  if (!file) fail("cannot write ", destination.name, ": its draft is gone");
  link(destination.path, file);
  link(destination.draft, nullptr);
  lock.unlock();
  if (destination.is_durable) sync_folder(fs::path(destination.path).parent_path(), destination.name);
}

bool SimulatedDisk::remove(const std::string& path) {
  const Lock lock(mutex_);
  operate(false);
  const auto inode = find(path);
  if (!inode || !inode->entries.empty()) return false;
  link(path, nullptr);
  return true;
}

void SimulatedDisk::make_folders(const std::string& path, const std::string& name, std::vector<std::string>& made) {
  if (stat(path).is_taken()) return;
  make_folders(fs::path(path).parent_path(), name, made);
  const Lock lock(mutex_);
  operate(true);
  link(path, std::make_shared<Inode>(Inode{true}));
  made.push_back(path);
}

void SimulatedDisk::sync_folder(const std::string& folder, const std::string& name) {
  const Lock lock(mutex_);
  operate(false);
  const auto inode = find(folder);
  if (!inode) fail("cannot read ", name);
  inode->sync();
}

void SimulatedDisk::operate(bool needs_space) {
  if (operations_++ < first_fault_) return;
  if (fault_ == Fault::power_cut) fail("the power is cut");
  if (needs_space) fail("the disk is full");
}

std::shared_ptr<SimulatedDisk::Inode> SimulatedDisk::find(const std::string& path) {
  CLEAVE_ASSERT(path.starts_with(root_path));
  std::shared_ptr<Inode> at = root_;
  for (const std::string& name : split_at(path.substr(root_path.size()), '/')) {
    if (name.empty()) continue;
    const auto found = at->entries.find(name);
    if (found == at->entries.end()) return nullptr;
    at = found->second;
  }
  return at;
}

void SimulatedDisk::link(const std::string& path, const std::shared_ptr<Inode>& inode) {
  const auto folder = find(fs::path(path).parent_path());
  if (!folder) fail("cannot write ", path, ": its folder is gone");
  const std::string name = fs::path(path).filename();
  Inode::apply(folder->entries, name, inode);
  folder->changes.emplace_back(name, inode);
}

}  // namespace cleave::core
