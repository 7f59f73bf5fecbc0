#pragma once

#include <string>

namespace cleave::core {

/// Throws if a folder is a Delta Lake table or lies in one. Its log would not know of new files, so readers would pass
/// over them and VACUUM would delete them. The folder need not exist.
void refuse_managed_folder(const std::string& folder, const std::string& name);

}  // namespace cleave::core
