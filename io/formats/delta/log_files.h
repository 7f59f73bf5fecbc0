#pragma once

#include <optional>

#include "io/file_system.h"

namespace cleave::core {

/// The files of a log that make up one version: a checkpoint, if there is one, and the commits after it.
struct LogFiles {
  /// Chooses among the entries of a log's folder. Without a `version` it takes the latest. Throws, with the table's
  /// `name`, if the log does not have the version whole.
  static LogFiles of(std::span<const FolderEntry> entries, std::optional<std::uint64_t> version,
                     const std::string& name);

  std::uint64_t version = 0;
  std::vector<FolderEntry> checkpoint{};
  std::vector<FolderEntry> commits{};
};

/// Whether a file of the log has an action on each line. Otherwise it is Parquet.
bool has_json_lines(std::string_view name);

}  // namespace cleave::core
