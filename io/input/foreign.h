#pragma once

// Files and folders that cleave knows well enough to refuse by name.

#include <string>
#include <string_view>

namespace cleave::core {

/// Throws, saying what the file is, if its first bytes show something that no format here reads.
void refuse_foreign_file(const std::string& name, std::string_view start);

/// If a folder is a table of Delta Lake, Iceberg or Hudi: why its files must not be read as they lie, and what to do.
/// Otherwise empty.
std::string lakehouse_problem(const std::string& folder);
/// Throws if the name of a zip's member shows such a table.
void refuse_lakehouse_member(const std::string& zip, const std::string& member);

}  // namespace cleave::core
