#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/assert.h"
#include "base/text.h"
#include "io/file_system.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

class LocalReader final : public FileReader {
 public:
  LocalReader(const std::string& path, const std::string& name) : file_(path, O_RDONLY, name) {}
  std::size_t read_at(std::uint64_t offset, std::span<char> into) const override { return file_.read_at(offset, into); }
  FileStamp stamp() const override { return file_.stamp(); }

 private:
  File file_;
};

class LocalWriter final : public FileWriter {
 public:
  explicit LocalWriter(Destination destination) : to_(std::move(destination)) {
    file_ = to_.path == "-"     ? File::duplicate(STDOUT_FILENO, to_.name)
            : to_.draft.empty() ? File(to_.path, O_WRONLY | O_APPEND, to_.name)
                                : File(to_.draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, to_.name);
  }

  void write(std::string_view bytes) override { opened().write(bytes); }
  void pause() override {
    if (!to_.draft.empty()) file_.close();
  }
  void close() override {
    if (to_.is_durable && fdatasync(opened().descriptor()) != 0) fail_on_file("write", to_.name);
    file_.close();
  }

 private:
  File& opened() {
    if (!file_.is_open()) file_ = File(to_.draft, O_WRONLY | O_APPEND, to_.name);
    return file_;
  }

  Destination to_;
  File file_;
};

class LocalFileSystem final : public FileSystem {
 public:
  FileInfo stat(const std::string& path) override {
    struct stat status{};
    const bool is_there = lstat(path.c_str(), &status) == 0;
    const bool is_link = is_there && S_ISLNK(status.st_mode);
    if (!is_there || (is_link && ::stat(path.c_str(), &status) != 0))
      return {.is_link = is_link, .why_missing = static_cast<std::errc>(errno)};
    const auto kind = S_ISREG(status.st_mode)   ? FileInfo::file
                      : S_ISDIR(status.st_mode) ? FileInfo::folder
                                                : FileInfo::stream;
    return {kind, stamp_of(status), cat(status.st_dev, ":", status.st_ino), is_link};
  }

  std::vector<FolderEntry> list(const std::string& folder, const std::string& name) override {
    std::vector<FolderEntry> entries;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
      entries.push_back({entry.path().filename(), stat(entry.path())});
    if (error) fail("cannot read ", printable(name), ": ", error.message());
    return entries;
  }

  std::unique_ptr<FileReader> open(const std::string& path, const std::string& name) override {
    return std::make_unique<LocalReader>(path, name);
  }

  std::unique_ptr<FileWriter> create(const Destination& destination) override {
    return std::make_unique<LocalWriter>(destination);
  }

  void commit(const Destination& destination) override {
    CLEAVE_ASSERT(!destination.draft.empty());
    if (rename(destination.draft.c_str(), destination.path.c_str()) != 0) fail_on_file("write", destination.name);
    if (destination.is_durable) sync_folder(fs::path(destination.path).parent_path(), destination.name);
  }

  void discard(const std::string& draft) override { unlink(draft.c_str()); }

  bool remove(const std::string& path) override {
    if (::remove(path.c_str()) == 0) return true;
    if (errno != ENOENT && errno != ENOTDIR && errno != ENOTEMPTY && errno != EEXIST && errno != EBUSY)
      fail_on_file("remove", path);
    return false;
  }

  bool is_local() const override { return true; }

  void make_folders(const std::string& path, const std::string& name, std::vector<std::string>& made) override {
    CLEAVE_ASSERT(path.starts_with('/'));
    if (path == "/" || stat(path).is_taken()) return;
    make_folders(fs::path(path).parent_path(), name, made);
    if (mkdir(path.c_str(), 0777) == 0) return made.push_back(path);
    if (errno != EEXIST) fail_on_file("write in", name.empty() ? "." : name);
  }

  void sync_folder(const std::string& folder, const std::string& name) override {
    const File opened(folder, O_RDONLY | O_DIRECTORY, name);
    // Not every file system can sync a folder.
    if (fsync(opened.descriptor()) != 0 && errno != EINVAL && errno != ENOTSUP) fail_on_file("write", name);
  }

  std::string real_path(const std::string& path) override {
    std::error_code ignored;
    return fs::canonical(path, ignored);
  }

  std::shared_ptr<void> try_lock(const std::string& folder, const std::string& name) override {
    auto file = std::make_shared<File>(folder, O_RDONLY | O_DIRECTORY, name);
    // Some network file systems have no such locks. There, two runs at once go unnoticed.
    return flock(file->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? nullptr : file;
  }
};

}  // namespace

FileSystem& local_file_system() {
  static auto& local = *new LocalFileSystem;
  return local;
}

}  // namespace cleave::core
