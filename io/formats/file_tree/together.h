#pragma once

#include "io/formats/file_tree/file_row.h"

namespace cleave::core {

/// Both take files in the order of their paths, and give rows in the order of their first files' paths.
FileRows row_for_each_file(Array<ListedFile> files);
/// `--together stem`. docs/files.md says how sister folders are told from classes.
FileRows row_for_each_stem(Array<ListedFile> files, Remarks& remarks);

}  // namespace cleave::core
