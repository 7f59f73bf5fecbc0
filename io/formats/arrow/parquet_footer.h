#pragma once

// Row groups are encoded at the same time, each as a Parquet file of its own, and then joined. That takes moving the
// offsets in their metadata, which Arrow has no call for.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/buffer.h"

namespace cleave::core {

/// A row group, column by column.
struct ParquetGroup {
  explicit ParquetGroup(std::size_t expected_bytes);

  /// Takes the columns of a file that has one row group.
  void add_columns_of(std::string_view file);
  /// A file with just enough of a footer for the joiner.
  Buffer finish(std::uint64_t rows) &&;
  /// A whole file. `empty_file` has its schema and metadata, and no row groups.
  Buffer finish(std::uint64_t rows, std::string_view empty_file) &&;

  /// The file so far.
  Array<char> bytes;
  /// Thrift's ColumnChunks, end to end, and the bytes of their pages before compression.
  std::string columns;
  std::uint64_t column_count = 0;
  std::uint64_t plain_bytes = 0;

 private:
  void add_footer(std::uint64_t rows);
};

class ParquetJoiner {
 public:
  /// What a file starts with.
  static constexpr std::string_view magic = "PAR1";

  /// Takes the row groups of a file, and returns the bytes to be written for them.
  std::string_view add(std::string_view file);
  /// The footer of the joined file. `empty_file` has its schema and metadata, and no row groups.
  std::string footer(std::string_view empty_file) const;

 private:
  std::uint64_t shift_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t group_count_ = 0;
  std::string groups_;
};

}  // namespace cleave::core
