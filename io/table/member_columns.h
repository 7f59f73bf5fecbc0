#pragma once

// Dotted paths as columns, in every format and in frames. Such a column is taken from the chunks of its parent, which
// holds structs, maps or JSON text, so a format knows nothing of it.

#include "io/table/table.h"
#include "mrtask/store/frame_info.h"

namespace cleave::core {

/// Adds the paths among the table's named columns that lead into one of its columns. Where only the rows can tell that
/// a path exists, it reads the first of them, and all if those lack it.
void add_member_columns(Job& job, Table& table);
/// Likewise for a frame, whose new columns come last. Without any, it is the same frame.
FrameInfo with_member_columns(Job& job, const FrameInfo& frame, const ReadOptions& options);

/// The chunk of a read among the table's `members`, before `--type` is applied to a declared type.
/// The parent's chunk has its declared type, or else is text as it is spelled.
Buffer member_chunk(const Table& table, const TableFile& file, const ColumnRead& read, const Buffer& parent,
                    Evidence& evidence);

/// The names, followed by the paths among `named_columns` that may lead into one of them.
struct NamesWithPaths {
  std::vector<std::string> names;
  /// For each name: itself, or the column that it leads into.
  std::vector<std::uint32_t> sources;
};
NamesWithPaths with_paths(std::span<const std::string> names, std::span<const std::string> named_columns);

}  // namespace cleave::core
