#pragma once

#include "io/table/read_options.h"
#include "mrtask/store/frame_handle.h"
#include "ops/request.h"

namespace cleave::core {

/// What a command is to read: a frame, or files.
struct TableRef {
  /// For people.
  const std::string& name() const { return frame ? frame->entry().name : paths.front(); }

  std::optional<FrameHandle> frame{};
  std::vector<std::string> paths{};
  ReadOptions reading{};
};

/// What a command is told about its input.
struct InputOptions {
  /// `writes` says whether the command also writes files.
  void declare(OptionSet& options, bool writes = false);
  /// For a command that only takes frames, and writes them.
  void declare_for_saving(OptionSet& options);

  /// Where frames can be named, a single operand that names one is that frame. Both throw usage errors.
  TableRef table(const Context& context, std::vector<std::string> operands) const;
  TableRef table(FrameHandle frame) const;
  /// A file beside the table, such as a list of keys: it has a dialect of its own, but spells its values alike.
  TableRef side_table(const Context& context, std::vector<std::string> operands) const;
  /// A second table that is read like the first, such as the rows to test on.
  TableRef second_table(const Context& context, std::vector<std::string> operands) const;

  ReadOptions reading{};
  /// The reading options as they were given.
  std::vector<GivenOption> given{};
  /// The command reads times, which a frame may hold as text.
  bool parses_times = false;

 private:
  void declare_columns(OptionSet& options);
  void declare_transfer(OptionSet& options, bool reads, bool writes);
};

/// Every command accepts it, so that a shell can hand its own on.
void declare_chunk_size(OptionSet& options, std::uint64_t& field);
inline constexpr std::string_view common_section = "Every command";

}  // namespace cleave::core
