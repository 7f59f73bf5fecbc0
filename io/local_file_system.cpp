#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/assert.h"
#include "base/text.h"
#include "io/file_system.h"
#include "io/local_links.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

File create_draft(const Destination& to) {
  return {to.draft, O_WRONLY | O_CREAT | (to.is_new ? O_EXCL : O_TRUNC | O_NOFOLLOW), to.name};
}

/// `path` starts from the open folder `base`.
FileInfo info_at(int base, const char* path, bool files_have_identity) {
  struct stat status{};
  const bool is_there = fstatat(base, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
  const bool is_link = is_there && S_ISLNK(status.st_mode);
  if (!is_there || (is_link && fstatat(base, path, &status, 0) != 0))
    return {.is_link = is_link, .why_missing = static_cast<std::errc>(errno)};
  const auto kind = S_ISREG(status.st_mode)   ? FileInfo::file
                    : S_ISDIR(status.st_mode) ? FileInfo::folder
                                              : FileInfo::stream;
  const bool has_identity = files_have_identity || kind != FileInfo::file;
  return {kind, stamp_of(status), has_identity ? cat(status.st_dev, ":", status.st_ino) : "", is_link};
}

void visit_folder(const std::string& folder, const std::string& name, bool files_have_identity,
                  const std::function<void(const FolderEntry&)>& visitor) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream) fail_on_file("read", name);
  while (true) {
    errno = 0;
    const dirent* entry = readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): no other thread has this stream.
    if (entry == nullptr && errno != 0) fail_on_file("read", name);
    if (entry == nullptr) return;
    const std::string_view own = entry->d_name;
    if (own != "." && own != "..")
      visitor({std::string(own), info_at(dirfd(stream.get()), entry->d_name, files_have_identity)});
  }
}

bool clone_file(const std::string& source, const Destination& to) {
  const File from(source, O_RDONLY, source);
  File draft = create_draft(to);
  if (ioctl(draft.descriptor(), FICLONE, from.descriptor()) != 0) {
    unlink(to.draft.c_str());
    return false;
  }
  if (to.is_durable && fdatasync(draft.descriptor()) != 0) fail_on_file("write", to.name);
  draft.close();
  return true;
}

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
                                : create_draft(to_);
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
  FileInfo stat(const std::string& path) override { return info_at(AT_FDCWD, path.c_str(), true); }

  std::vector<FolderEntry> list(const std::string& folder, const std::string& name) override {
    std::vector<FolderEntry> entries;
    visit_folder(folder, name, true, [&](const FolderEntry& entry) { entries.push_back(entry); });
    return entries;
  }

  void visit(const std::string& folder, const std::string& name,
             const std::function<void(const FolderEntry&)>& visitor) override {
    visit_folder(folder, name, false, visitor);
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

  bool share(const std::string& source, const Destination& destination, Sharing how) override {
    if (how == Sharing::clone) return clone_file(source, destination);
    const char* draft = destination.draft.c_str();
    const int result = how == Sharing::symbolic_link
                           ? symlink(source.c_str(), draft)
                           : linkat(AT_FDCWD, source.c_str(), AT_FDCWD, draft, AT_SYMLINK_FOLLOW);
    if (result != 0 && errno != EXDEV && errno != EPERM && errno != ENOTSUP) fail_on_file("write", destination.name);
    return result == 0;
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

std::string target_of_link(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::read_symlink(path, error);
  return error ? "" : fs::path(path).parent_path() / target;
}

FileSystem& local_file_system() {
  static auto& local = *new LocalFileSystem;
  return local;
}

}  // namespace cleave::core
