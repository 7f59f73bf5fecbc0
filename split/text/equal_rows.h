#pragma once

// Rows travel as 96 bits of their hash, so that among a billion rows the chance of any false match is below one in
// 10^11. The driver holds four bytes for each row.

#include <cstdint>

#include "base/array.h"
#include "frame/schema.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/row_stream.h"

namespace cleave::core {

/// Throws if 32 bits cannot number the rows.
std::uint32_t checked_row_count(const Layout& layout);

/// For each row, the first row that equals it in all columns of the source, whose types are in `schema`.
Array<std::uint32_t> first_equal_rows(Job& job, const RowSource& columns, const Schema& schema, bool normalize);

struct EqualTexts {
  /// For each row, the first with the same normalised text. A row that has none is its own first.
  Array<std::uint32_t> firsts;
  /// The mean size of a normalised text.
  std::uint64_t mean_bytes = 0;
};
EqualTexts first_equal_texts(Job& job, const KeyFrame& column);

}  // namespace cleave::core
