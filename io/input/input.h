#pragma once

#include "base/message.h"
#include "io/file_system.h"
#include "io/table/read_options.h"
#include "mrtask/runtime/work.h"

namespace cleave::core {

/// One file or stream of a table.
struct Input {
  /// Absolute, a URL, or "-".
  std::string path{};
  /// As the user would write it, for messages.
  std::string name{};
  /// Its path below the folder that holds all of the arguments.
  std::string label{};
  bool is_stream = false;
  FileStamp stamp{};
  /// The node that found it.
  NodeId node = 0;
  /// New each time the file is listed, so it can key a cache.
  std::uint64_t id = 0;
  /// Set by prepare_input(), which leaves an input alone whose listing has prepared it.
  FileFormat format{};
  bool is_prepared = false;
  /// If its bytes were transcribed to `format`: the file's own format, which also reads its head.
  std::optional<FileFormat> origin{};
  /// What the format that listed or transcribed it wants to find again.
  std::string notes{};

  /// A spooled input was unpacked into its node's spill, in blocks whose offsets are listed here.
  bool is_spooled = false;
  std::uint64_t spooled_size = 0;
  std::vector<std::uint64_t> spooled_blocks{};

  /// Its size and checksum before any unpacking. Known once it is spooled, or scanned with Table::takes_checksums.
  Written content{};

  static constexpr std::size_t spool_block = std::size_t{1} << 20;

  std::uint64_t size() const { return is_spooled ? spooled_size : stamp.size; }
  CLEAVE_SERIALIZABLE;
};

struct Listing {
  std::vector<Input> inputs{};
  /// Files in folders that are known to hold no table, such as a README.
  std::vector<std::string> left_out{};
  std::string warning{};
  /// The format that makes the table, if the files alone do not tell it. Such a folder must be the only argument.
  std::optional<FileFormat> opener{};
  /// What the opener wants to find again.
  std::string notes{};
};

/// The files that the arguments name, with paths taken from `folder`.
Listing list_inputs(Work& work, std::span<const std::string> arguments, const std::string& folder,
                    const ReadOptions& options);

/// Whether the listing of a folder would have the file at this relative path.
bool is_data_file(const std::string& path);

using SpoolWatcher = std::function<bool(const Input& so_far)>;
/// Settles an input's format. A stream, and a file that is compressed or in another encoding, is read into the job's
/// spill, so that it can be read at any offset. A zip gives an input for each of its files.
/// While it waits for another thread to unpack text, it calls `meanwhile` with what it has, until that returns false.
std::vector<Input> prepare_input(Work& work, Input input, const ReadOptions& options, const SpoolWatcher& meanwhile);

/// An input's bytes, at any offset. Throws if the file is not the one that was listed. Thread-safe.
class InputBytes {
 public:
  InputBytes(const Work& work, const Input& input);

  const Input& input() const { return input_; }
  std::uint64_t size() const { return input_.size(); }
  void read(std::uint64_t offset, std::span<char> into) const;
  /// Appends up to `count` bytes from `offset`.
  void append(std::uint64_t offset, std::uint64_t count, Array<char>& out) const;
  /// For many small reads: if the whole input is small, it is read at once and kept. Not while others are reading.
  void hold_if_small();

 private:
  const Input& input_;
  std::shared_ptr<Spill> spill_;
  std::unique_ptr<FileReader> file_;
  Array<char> held_;
};

[[noreturn]] void fail_changed(const Input& input);

}  // namespace cleave::core
