#pragma once

#include <optional>
#include <string>

#include "api/arguments.h"
#include "base/file.h"
#include "io/read_options.h"

namespace cleave::core {

struct WriteOptions {
  std::string output{};
  std::optional<FileFormat> to{};
  std::optional<std::string> only{};
  std::string manifest{};
  bool force = false;
  bool dry_run = false;
  /// The client writes the files, and not the nodes.
  bool download = false;

  bool on_client() const { return download || is_own_descriptor(output); }
};

/// Both throw usage errors.
ReadOptions read_options(const Arguments& arguments);
WriteOptions write_options(const Arguments& arguments);

}  // namespace cleave::core
