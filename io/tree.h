#pragma once

// A tree is a folder that cleave writes as one part, with a copy of each of its rows' files or a link to it. It has one
// checksum, which docs/files.md defines. Wherever output is named, a tree's name ends in a slash.

#include "io/file_system.h"

namespace cleave::core {

inline bool is_tree_name(std::string_view name) { return name.ends_with('/'); }

/// Where a row has several files, this column lists the paths of all but the first.
inline constexpr std::string_view partners_column = "partners";
inline constexpr std::string_view partners_separator = "|";

/// Whether a file or a folder is hidden, or is what systems and programs leave behind. It is no row, and is in no tree.
bool is_litter(std::string_view name, bool is_folder, bool is_at_top);

/// What one file, at this relative path, adds to its tree. A tree of copies goes by the files' bytes. A tree of links
/// goes by their stamps, so that making it reads nothing.
Written share_by_content(std::string_view path, const Written& content);
Written share_by_stamp(std::string_view path, const FileStamp& stamp);
Written share_of_symbolic_link(std::string_view path);
void add_share(Written& tree, const Written& share);

/// Calls `visitor` for all that is below a folder but folders and litter, with its relative path. It follows no link.
void visit_tree(const std::string& folder, const std::function<void(const std::string&, const FileInfo&)>& visitor);

/// A tree is unchanged if either of these gives its checksum. `between_blocks` may throw to stop the reading.
Written measure_stamps(const std::string& tree);
Written measure_contents(const std::string& tree, const std::function<void()>& between_blocks = [] {});

/// One checksum cannot tell which file differs, but one that is newer than the manifest is the likely one. Gives its
/// relative path, or nothing.
std::string file_newer_than(const std::string& tree, const FileStamp& manifest);

/// Removes a tree but for its litter, which cleave did not write. That moves to the folder `heir`, if one is named.
void remove_tree(const std::string& tree, const std::string& heir = {});

}  // namespace cleave::core
