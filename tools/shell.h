#pragma once

#include <span>
#include <string>

namespace cleave::tools {

/// `cleave shell`. Returns the exit status, or throws.
int run_shell(std::span<const std::string> words);

}  // namespace cleave::tools
