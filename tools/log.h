#pragma once

#include <string_view>

namespace cleave::tools {

/// Lines with a time, on standard error. Thread-safe.
void log_info(std::string_view text);
void log_warning(std::string_view text);

}  // namespace cleave::tools
