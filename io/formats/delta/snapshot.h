#pragma once

// What a Delta table's log says about one of its versions, by
// https://github.com/delta-io/delta/blob/master/PROTOCOL.md.

#include "io/formats/delta/deletion_vector.h"
#include "io/formats/delta/schema.h"
#include "io/input/input.h"

namespace cleave::core {

inline constexpr std::string_view delta_log_folder = "_delta_log";

struct DataFile {
  /// Absolute, or a URL.
  std::string path{};
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  /// By the physical names of their columns. The empty text is null.
  std::map<std::string, std::string> partition_values{};
  std::optional<DeletionVector> deleted{};
};

struct Snapshot {
  /// Replays the log of the table in `folder`, up to `version` or else to its end. Throws if the log is damaged, or
  /// if the table has a feature that cleave does not know.
  static Snapshot read(const Work& work, const Input& folder, std::optional<std::uint64_t> version,
                       const TableFormat& parquet);

  std::uint64_t version = 0;
  std::string schema{};
  ColumnMapping mapping = ColumnMapping::none;
  std::vector<std::string> partition_columns{};
  /// In the order of their partition values, and then of their times. A checkpoint keeps both, but not the order of
  /// the commits.
  std::vector<DataFile> files{};
  /// The last file of the log that was read.
  Input last_entry{};
};

/// A path of the log, which is a URI and may be relative to `folder`.
std::string resolve_uri(const std::string& folder, std::string_view uri);
/// Returns `path`. Throws unless it is on the table's own file system, so that no log can send cleave elsewhere.
std::string checked_path(const std::string& table, std::string path);

}  // namespace cleave::core
