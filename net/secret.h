#pragma once

#include <string>

namespace cleave::core {

/// 256 random bits, as text.
std::string new_secret();
std::string default_secret_file();
/// With `create`, a file that does not exist is made, for its owner alone.
std::string read_secret(const std::string& path, bool create);

}  // namespace cleave::core
