#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

struct stat;

namespace cleave::core {

/// What tells whether a file is still the same, also from another machine.
struct FileStamp {
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  /// What a server knows this content by, such as an ETag. It is never shown or stored.
  std::string version{};

  bool operator==(const FileStamp&) const = default;
};

FileStamp stamp_of(const struct stat& status);

/// Throws "cannot ACTION NAME: " and the text of errno.
[[noreturn]] void fail_on_file(std::string_view action, std::string_view name);

/// An open file. Every failure throws an Error with the name that the user knows it by. Calls that take an offset are
/// thread-safe.
class File {
 public:
  File() = default;
  /// `flags` are those of open(2).
  File(const std::string& path, int flags, std::string name, unsigned mode = 0666);
  /// A second handle on a descriptor such as standard output.
  static File duplicate(int descriptor, std::string name);
  /// A file without a name in `folder`, which vanishes with the process.
  static File temporary(const std::string& folder);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  FileStamp stamp() const;

  /// Fills `into`, or as much of it as the file holds, and returns that count.
  std::size_t read_at(std::uint64_t offset, std::span<char> into) const;
  /// Returns what one read gives, and 0 at the end.
  std::size_t read_some(std::span<char> into) const;
  std::string read_all() const;
  void write(std::string_view bytes) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  /// Reports the errors that some file systems keep until now.
  void close();

 private:
  int descriptor_ = -1;
  std::string name_;
};

/// Whether a path means something else in every process, as "-" and /dev/stdin do.
bool is_own_descriptor(std::string_view path);

}  // namespace cleave::core
