#pragma once

#include <string>

namespace cleave::core {

/// Where a local symbolic link points, one step only, as an absolute path that may have dots and links in it. Empty for
/// anything that is no link.
std::string target_of_link(const std::string& path);

}  // namespace cleave::core
