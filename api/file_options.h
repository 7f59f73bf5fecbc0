#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api/arguments.h"
#include "base/file.h"
#include "io/table/read_options.h"

namespace cleave::core {

struct WriteOptions {
  std::string output{};
  std::optional<FileFormat> to{};
  std::optional<std::string> only{};
  std::string manifest{};
  std::uint64_t rows_per_file = 0;
  bool per_file = false;
  bool force = false;
  bool dry_run = false;
  /// The client writes the files, and not the nodes.
  bool download = false;

  bool on_client() const { return download || is_own_descriptor(output); }
};

/// Both throw usage errors.
ReadOptions read_options(const Arguments& arguments);
WriteOptions write_options(const Arguments& arguments);

/// For a file beside the table, such as a list of keys: it has a dialect of its own, but spells its values alike.
ReadOptions spelled_alike(const ReadOptions& table);

/// Throws a usage error for a format that is only read.
void check_writable(const FileFormat& format);

}  // namespace cleave::core
