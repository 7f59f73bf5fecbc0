#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/text.h"

namespace cleave::core {
namespace {

/// Those below are for what a child process is handed.
constexpr int first_private_descriptor = 4;

/// `shown` is fit for a message, and may name an option.
[[noreturn]] void fail_on(std::string_view action, std::string_view shown) {
  const std::string reason = std::generic_category().message(errno);
  fail("cannot ", action, " ", shown, ": ", reason);
}

template <class Call>
std::size_t transfer(std::string_view action, std::string_view name, Call call) {
  while (true) {
    const ssize_t count = call();
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) fail_on(action, name);
  }
}

}  // namespace

FileStamp stamp_of(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

void fail_on_file(std::string_view action, std::string_view name) { fail_on(action, printable(name)); }

File::File(const std::string& path, int flags, std::string name, unsigned mode) : name_(std::move(name)) {
  name_ = printable(name_);
  descriptor_ = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail_on((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", name_);
}

File File::duplicate(int descriptor, std::string name) {
  File file;
  file.name_ = std::move(name);
  file.name_ = printable(file.name_);
  file.descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, first_private_descriptor);
  if (file.descriptor_ < 0) fail_on("use", file.name_);
  return file;
}

File File::temporary(const std::string& folder) {
  File file;
  file.name_ = cat("a temporary file in ", printable(folder), " (see ", option("temp-dir"), ")");
  std::string path = folder + "/cleave-XXXXXX";
  file.descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (file.descriptor_ < 0) fail_on("write", file.name_);
  unlink(path.c_str());
  return file;
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (is_open()) ::close(descriptor_);
}

FileStamp File::stamp() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail_on("read", name_);
  return stamp_of(status);
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const std::size_t count = transfer("read", name_, [&] {
      return pread(descriptor_, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
    });
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::size_t File::read_some(std::span<char> into) const {
  return transfer("read", name_, [&] { return read(descriptor_, into.data(), into.size()); });
}

std::string File::read_all() const {
  std::string all;
  std::array<char, 16384> piece{};
  while (const std::size_t count = read_some(piece)) all.append(piece.data(), count);
  return all;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    bytes.remove_prefix(transfer("write", name_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); }));
  }
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const std::size_t count = transfer(
        "write", name_, [&] { return pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
    bytes.remove_prefix(count);
    offset += count;
  }
}

void File::close() {
  if (is_open() && ::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail_on("write", name_);
}

bool is_own_descriptor(std::string_view path) {
  return path == "-" || path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/");
}

}  // namespace cleave::core
