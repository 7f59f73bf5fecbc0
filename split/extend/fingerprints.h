#pragma once

// Rows are known across tables by a hash of their values, which no format, type or order of columns changes.

#include "split/row_stream.h"

namespace cleave::core {

/// Fingerprints add up, and the sum over some rows does not depend on their order.
struct RowFingerprint {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  void add(const RowFingerprint& other) { *this = {high + other.high, low + other.low}; }
  bool operator==(const RowFingerprint&) const = default;
};

/// Takes fingerprints that can be compared with those of one other table. Columns are matched by their names. A null
/// counts like the empty text, and like a column that the table lacks.
struct RowFingerprinter {
  /// `own` describes the chunks that it will be given. Without any columns, it is given records, and takes their bytes.
  static RowFingerprinter against(const Schema& own, const Schema& other);

  Array<RowFingerprint> of(const Block& chunks) const;

  Schema schema{};
  /// For each column: the other table has another type for it, so the values are compared by their canonical text.
  std::vector<std::uint8_t> by_text{};
  /// For each column: the tables hold its nested values in different ways, so they are compared by what they mean.
  std::vector<std::uint8_t> by_meaning{};
};

/// Some columns of a table, chunk by chunk.
struct TypedRows {
  /// Of a frame or a scanned table. Text files are read once for the types, and again whenever the rows are, unless
  /// the job `may_store` the values, in memory or in its spill.
  static TypedRows of(Job& job, const RowSource& rows, std::span<const std::uint32_t> columns, bool may_store = false);

  RowSource source{};
  /// Empty if the source gives records.
  Schema schema{};
  /// The source's frame was made for these rows alone.
  bool is_stored = false;
};

}  // namespace cleave::core
