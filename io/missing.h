#pragma once

#include "io/file_system.h"

namespace cleave::core {

/// Whether a path, as the user wrote it, is a file or a download. A pipe is neither, since it can be read only once.
bool has_file(const std::string& path);

/// Ends the message "cannot read NAME: ".
std::string why_missing(const FileInfo& info);

}  // namespace cleave::core
