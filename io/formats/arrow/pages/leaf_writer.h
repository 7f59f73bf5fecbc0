#pragma once

#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/parquet_footer.h"

namespace cleave::core {

/// A larger dictionary is spelled out.
inline constexpr std::size_t most_dictionary_entries = 65536;

/// Whether add_leaf() takes the codec.
bool is_page_codec(const std::string& codec);
/// Adds the rows' pages, with checksums and statistics. With no codec they are bare, for this process to read.
void add_leaf(const Leaf& leaf, const ColumnarNotes::Leaf& style, LeafRows rows, ParquetGroup& group);

}  // namespace cleave::core
