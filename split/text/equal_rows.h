#pragma once

// Rows travel as 96 bits of their hash, so that among a billion rows the chance of any false match is below one in
// 10^11.

#include <cstdint>

#include "base/array.h"
#include "frame/schema.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/row_stream.h"

namespace cleave::core {

/// Throws if 32 bits cannot number the rows.
std::uint32_t checked_row_count(const Layout& layout);

struct EqualRows {
  /// By all columns of the source, whose types are in `schema`.
  static EqualRows of(Job& job, const RowSource& columns, const Schema& schema, bool normalize);
  /// By the normalised text. A row that has none equals no other.
  static EqualRows of_texts(Job& job, const KeyFrame& column);

  /// For each row, the first that equals it. This frees the column.
  Array<std::uint32_t> fetch_firsts(Job& job) const;

  /// How many rows before each the first equal one is, or 0 if it is that one.
  KeyFrame distances{};
  /// The rows that equal an earlier one.
  std::uint64_t repeats = 0;
  /// Of the normalised texts.
  std::uint64_t text_bytes = 0;
};

}  // namespace cleave::core
