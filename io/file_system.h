#pragma once

// The seam for storage. All of users' data is read and written through the FileSystem that its path's scheme names.
// It asks for nothing that an object store lacks: no file is renamed, appended to, or seen before it is whole.

#include <functional>
#include <memory>
#include <system_error>
#include <vector>

#include "base/file.h"

namespace cleave::core {

/// What is at a path, after following links.
struct FileInfo {
  /// A stream is a pipe, a device, or a download that can only be read in order.
  enum Kind : std::uint8_t { missing, file, folder, stream };

  Kind kind = missing;
  FileStamp stamp{};
  /// The same for all paths that lead to one file.
  std::string identity{};
  bool is_link = false;
  std::errc why_missing = std::errc::no_such_file_or_directory;
  /// Says it better than `why_missing`, unless it is empty.
  std::string explanation{};

  /// A link that leads nowhere takes the name too.
  bool is_taken() const { return kind != missing || is_link; }
};

struct FolderEntry {
  std::string name;
  FileInfo info;
};

/// A file to be written.
struct Destination {
  /// Where the file appears when it is committed.
  std::string path;
  /// What the user knows it as.
  std::string name;
  /// A hidden path that stands for the file until then. A disk keeps the bytes there. An object store uploads them in
  /// parts for `path`, and keeps the upload's id there. Empty for a stream or "-", which are written directly.
  std::string draft{};
  /// Once committed, the file outlasts a power cut.
  bool is_durable = false;
  /// FileWriter::close() need not wait for a server, since the caller will call FileSystem::settle().
  bool closes_in_background = false;
  /// It is an error if the draft exists.
  bool is_new = false;
};

/// The ways in which a new file can have the bytes of another without a copy.
enum class Sharing : std::uint8_t { clone, hard_link, symbolic_link };

/// Thread-safe.
class FileReader {
 public:
  virtual ~FileReader() = default;
  /// Fills `into`, or as much of it as the file holds, and returns that count.
  virtual std::size_t read_at(std::uint64_t offset, std::span<char> into) const = 0;
  /// Of the version that was last read, or else opened.
  virtual FileStamp stamp() const = 0;
};

/// Writes a draft from start to end. Belongs to one thread at a time.
class FileWriter {
 public:
  virtual ~FileWriter() = default;
  virtual void write(std::string_view bytes) = 0;
  /// Gives up descriptors or connections until the next write, since many other files are being written.
  virtual void pause() {}
  /// After this, any node can commit the draft.
  virtual void close() = 0;
};

/// Paths are absolute, or URLs. `name` is what messages call a file. Failures throw an Error. Thread-safe.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual FileInfo stat(const std::string& path) = 0;
  /// What lies directly in a folder, in any order.
  virtual std::vector<FolderEntry> list(const std::string& folder, const std::string& name) = 0;
  /// The same, one by one, for a folder that may hold millions. Only folders need an `identity`.
  virtual void visit(const std::string& folder, const std::string& name,
                     const std::function<void(const FolderEntry&)>& visitor) {
    for (const FolderEntry& entry : list(folder, name)) visitor(entry);
  }
  virtual std::unique_ptr<FileReader> open(const std::string& path, const std::string& name) = 0;

  virtual std::unique_ptr<FileWriter> create(const Destination& destination) = 0;
  /// Makes a closed draft the file at its path, in one step and in place of any other.
  virtual void commit(const Destination& destination) = 0;
  /// Drops a draft, closed or not, if there is one.
  virtual void discard(const std::string& draft) = 0;
  /// Removes a file or an empty folder. Returns false if there is neither.
  virtual bool remove(const std::string& path) = 0;

  // These spare a distant server's round trips. A disk needs none of them.

  /// Each call waits for a server, so it pays to read ahead.
  virtual bool has_latency() const { return false; }
  /// Opens a file that stat() or list() gave this stamp. Where it has another by now, the reader's stamp() shows so.
  virtual std::unique_ptr<FileReader> open_listed(const std::string& path, const std::string& name,
                                                  const FileStamp& /*stamp*/) {
    return open(path, name);
  }
  /// Writes, closes and commits. A failure leaves no draft.
  virtual void write_whole(const Destination& destination, std::string_view bytes);
  /// Waits for the drafts in a folder that this process closed in the background, and throws their first failure.
  virtual void settle(const std::string& /*folder*/) {}
  /// Calls `body` with each number below `count`, perhaps on many threads at once. Throws the first failure.
  virtual void for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
    for (std::size_t number = 0; number < count; ++number) body(number);
  }

  // An object store needs none of the rest.

  /// Each machine has its own, with real folders.
  virtual bool is_local() const { return false; }
  /// Makes a folder and those above it, and adds the new ones to `made`, outermost first.
  virtual void make_folders(const std::string& /*path*/, const std::string& /*name*/,
                            std::vector<std::string>& /*made*/) {}
  /// Makes a new draft that shares the bytes of `source`. Returns false, and makes nothing, if this cannot be done
  /// here.
  virtual bool share(const std::string& /*source*/, const Destination& /*destination*/, Sharing /*how*/) {
    return false;
  }
  /// Returns once the names that were added to a folder, or removed from it, would outlast a power cut.
  virtual void sync_folder(const std::string& /*folder*/, const std::string& /*name*/) {}
  /// Without links and dots. Empty if nothing is there.
  virtual std::string real_path(const std::string& path) { return path; }
  /// Locks a folder until the result is dropped or the process ends. Null if someone else holds the lock.
  virtual std::shared_ptr<void> try_lock(const std::string& /*folder*/, const std::string& /*name*/) {
    return std::make_shared<bool>();
  }
};

/// Throws a usage error for a URL whose scheme has no file system: a URL is never taken for a local path.
FileSystem& file_system_of(std::string_view path);
/// Serves `scheme://`. Call it while a program or a plugin is loaded. Returns true, to initialise a static with.
bool register_file_system(std::string scheme, FileSystem& file_system);
FileSystem& local_file_system();

/// A URL as it is, and a local path as seen from `folder`, or else from the working directory. Refuses the URLs that
/// file_system_of() does.
std::string absolute_path(const std::string& path, const std::string& folder = {});

/// Whether a path is an http:// or https:// URL, which names one file, and is never a pattern or a folder.
bool is_web_address(std::string_view path);
/// A path as messages and manifests may have it: a web address loses its user, password, query and fragment.
std::string without_secrets(std::string_view path);

/// These take a path as the user wrote it.
FileInfo stat_file(const std::string& path);
std::string read_file(const std::string& path);
/// See FileSystem::write_whole().
void write_file(const Destination& destination, std::string_view bytes);

/// What tells a file's content.
struct Written {
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;

  bool operator==(const Written&) const = default;
};

/// As a manifest has it, such as "xxh3:ce82fd3352fcb6ec".
std::string checksum_text(std::uint64_t checksum);

/// Reads a whole file. `between_blocks` may throw to stop it.
Written measure_file(const std::string& path, const std::function<void()>& between_blocks = [] {});

}  // namespace cleave::core
