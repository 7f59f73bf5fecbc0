#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/message.h"
#include "mrtask/work.h"

namespace cleave::core {

/// One file or stream of a table.
struct Input {
  /// Absolute, or "-".
  std::string path{};
  /// As the user would write it, for messages.
  std::string name{};
  /// Without the folders above it, for the manifest.
  std::string label{};
  bool is_stream = false;
  FileStamp stamp{};
  /// The node that found it.
  NodeId node = 0;
  /// Where its bytes had to be prepared first: their count, and where each block of them is in that node's spill.
  bool is_spooled = false;
  std::uint64_t spooled_size = 0;
  std::vector<std::uint64_t> spooled_blocks{};

  static constexpr std::size_t spool_block = std::size_t{1} << 20;

  std::uint64_t size() const { return is_spooled ? spooled_size : stamp.size; }
  CLEAVE_SERIALIZABLE;
};

/// The files that the arguments name, with paths taken from `folder`.
std::vector<Input> list_inputs(std::span<const std::string> arguments, const std::string& folder, NodeId node);

/// Reads a stream, or converts a file from `encoding`, into the job's spill. Other inputs are left as they are.
Input prepare_input(Work& work, Input input, const std::string& encoding);

/// An input's bytes, at any offset. Throws if the file is not the one that was listed. Thread-safe.
class InputBytes {
 public:
  InputBytes(const Work& work, const Input& input);

  const Input& input() const { return input_; }
  std::uint64_t size() const { return input_.size(); }
  void read(std::uint64_t offset, std::span<char> into) const;
  /// Appends up to `count` bytes from `offset`.
  void append(std::uint64_t offset, std::uint64_t count, Array<char>& out) const;

 private:
  const Input& input_;
  std::shared_ptr<Spill> spill_;
  File file_;
};

[[noreturn]] void fail_changed(const Input& input);

}  // namespace cleave::core
