#pragma once

// From an open table to the rows that are written.

#include "io/output/writer.h"
#include "ops/table/open_table.h"
#include "split/keys/keys.h"
#include "split/manifest.h"

namespace cleave::core {

/// How the rows of a table are to be written. The first pass depends on it: typed output needs the type of every
/// column before its first row is written.
struct WriteTarget {
  /// Without `to`, files keep their format and dialect. `retypes` forbids the copying of records. It may find more
  /// columns of the table, and throws if one has the name of `new_column`.
  static WriteTarget choose(Job& job, OpenTable& table, const std::optional<FileFormat>& to, bool retypes,
                            const std::optional<std::string>& new_column = {});

  FileFormat format{};
  std::string extension{};
  /// Otherwise the rows are written column by column.
  bool copies_records = true;
  /// The format was asked for, so the files get its usual header and line ends.
  bool is_converted = false;
  std::optional<std::string> new_column{};
};

/// Some columns, chunk by chunk.
struct KeyStream {
  RowSource rows;
  Schema schema{};
};

/// A table after the first pass, which has checked all rows of its files and kept the key columns alone.
struct KeyedTable {
  /// A table that is not to be written needs no target. With `streams_keys`, only stream() gives the keys.
  static KeyedTable scan(Job& job, OpenTable table, const std::vector<KeyColumn>& columns, WriteTarget target = {},
                         bool for_shuffle = false, bool streams_keys = false);

  std::vector<ManifestInput> inputs() const;
  /// Some of the key columns, by their numbers in the table. Those that were not kept are read from the files again.
  KeyStream stream(std::span<const std::uint32_t> columns) const;

  RowSource rows;
  Keys keys;
  WriteTarget target;
  /// The records that were skipped as bad.
  Block rejected{};
  /// These go by Keys::place_of(). There are reads only for keys that were not kept.
  Schema key_fields{};
  std::vector<ColumnRead> key_reads{};
};

/// What the file mover takes.
struct RowsToWrite {
  /// Typed files leave out the columns `in_folders`, whose values the names of their folders hold.
  static RowsToWrite of(const KeyedTable& table, const std::vector<std::string>& in_folders = {});

  RowSource rows;
  WritePlan plan;
};

/// Throws if the table has a column of the name that a tag is to get.
void refuse_taken_name(OpenTable& table, const std::string& name);

}  // namespace cleave::core
