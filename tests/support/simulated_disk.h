#pragma once

#include <map>

#include "base/mutex.h"
#include "base/random.h"
#include "io/file_system.h"

namespace cleave::core {

/// A disk in memory, which serves the paths below `disk://root`. It promises no more than POSIX does: a power cut may
/// undo any change to a folder since that folder was synced, and empty, cut or garble any file that was not synced.
class SimulatedDisk final : public FileSystem {
 public:
  enum class Fault : std::uint8_t {
    power_cut,  ///< Every operation fails, until reboot().
    full,       ///< Those that need space fail.
  };
  using Files = std::map<std::string, std::string>;

  static SimulatedDisk& get();

  /// Leaves only these files, by their paths below the root, and all of them synced. Ends any fault.
  void reset(const Files& files = {});
  /// The fault begins after so many more operations.
  void fail_after(std::uint64_t operations, Fault fault);
  void end_fault();
  /// Drops what was not synced: with the seed 0 all of it, and with others a part. Ends any fault.
  void reboot(std::uint64_t seed);
  Files files();
  /// Since the last reset().
  std::uint64_t operations();

  FileInfo stat(const std::string& path) override;
  std::vector<FolderEntry> list(const std::string& folder, const std::string& name) override;
  std::unique_ptr<FileReader> open(const std::string& path, const std::string& name) override;
  std::unique_ptr<FileWriter> create(const Destination& destination) override;
  void commit(const Destination& destination) override;
  void discard(const std::string& draft) override { remove(draft); }
  bool remove(const std::string& path) override;
  void make_folders(const std::string& path, const std::string& name, std::vector<std::string>& made) override;
  void sync_folder(const std::string& folder, const std::string& name) override;

 private:
  struct Inode;
  class Reading;
  class Writing;

  /// Counts an operation, and throws if the fault has come.
  void operate(bool needs_space) REQUIRES(mutex_);
  std::shared_ptr<Inode> find(const std::string& path) REQUIRES(mutex_);
  /// Gives a name in its folder to an inode or, if that is null, takes the name away.
  void link(const std::string& path, const std::shared_ptr<Inode>& inode) REQUIRES(mutex_);

  Mutex mutex_;
  std::shared_ptr<Inode> root_ GUARDED_BY(mutex_);
  std::uint64_t operations_ GUARDED_BY(mutex_) = 0;
  std::uint64_t first_fault_ GUARDED_BY(mutex_) = UINT64_MAX;
  Fault fault_ GUARDED_BY(mutex_) = Fault::power_cut;
};

}  // namespace cleave::core
