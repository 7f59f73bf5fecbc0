#pragma once

#include "io/file_system.h"

namespace cleave::core {

/// Ends the message "cannot read NAME: ".
std::string why_missing(const FileInfo& info);

}  // namespace cleave::core
