#pragma once

// Tables whose columns are ids, which must keep their spelling: 1.10 and 1.1 are two ids.

#include "ops/table/open_table.h"

namespace cleave::core {

/// The column, if there is one of this name, will be read as its files spell it.
OpenTable with_text_column(OpenTable table, const std::string& name);

/// If the only column has none of these names, the file is a plain list without a header, of the first.
OpenTable as_list_of(OpenTable table, std::span<const std::string> names);

/// Also selects the dotted paths among these names or lists of names, so that a frame that is loaded has them.
OpenTable with_paths_selected(Job& job, OpenTable table, std::span<const std::string> arguments);

/// Like load_table(). Where files spell one of `ids` as numbers or times other than integers, it is read as text.
FrameInfo load_with_ids(Job& job, OpenTable table, const std::vector<std::uint32_t>& ids);

/// For tables that go by position: the first `count` columns, of which the first `ids` are ids, in a new set. It notes
/// a header that may have been data.
FrameInfo load_first_columns(Job& job, OpenTable table, std::size_t count, std::size_t ids);

}  // namespace cleave::core
