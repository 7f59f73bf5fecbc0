#pragma once

// Folder names such as `year=2024`.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::core {

struct FolderValue {
  std::string column;
  std::optional<std::string> text;
};

/// The values that the folders of a relative path name.
std::vector<FolderValue> folder_values(std::string_view path);

struct FolderNames {
  std::vector<std::string> names;
  /// Some name was too long, and no longer spells its value.
  bool cut = false;
};

/// A name for each of a column's values. Names of different values differ, also where letter case is ignored.
FolderNames folder_names(const std::string& column, std::span<const std::optional<std::string>> texts);

}  // namespace cleave::core
