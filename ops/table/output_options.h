#pragma once

#include "base/options.h"
#include "io/format.h"

namespace cleave::core {

/// What a command is told about the files or frames that it makes. It declares the options that it has.
struct OutputOptions {
  /// The path, the format and `force`.
  void declare(OptionSet& options);
  void declare_format(OptionSet& options);
  void declare_force(OptionSet& options);
  void declare_sync(OptionSet& options);
  void declare_frame_name(OptionSet& options);

  /// That of `to`, or else the one that the path names: the format of the `source`, where the extension is its name.
  /// Throws usage errors.
  FileFormat format_of_file(const Table* source = nullptr) const;

  std::string path{};
  std::optional<FileFormat> to{};
  bool force = false;
  bool sync = false;
  std::optional<std::string> frame_name{};
};

/// The heading of the options that only a shell or a library has a use for.
inline constexpr std::string_view frames_section = "Frames";

/// Throws a usage error.
void check_frame_name(const std::string& name);

}  // namespace cleave::core
