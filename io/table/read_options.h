#pragma once

#include "base/message.h"
#include "cleave/type.h"
#include "io/format.h"

namespace cleave::core {

/// What the user said about the input. Whatever is left out is worked out from the files.
struct ReadOptions {
  std::optional<FileFormat> format{};
  std::string separator{};
  std::optional<bool> header{};
  bool quotes = true;
  std::optional<std::uint64_t> skip{};
  std::vector<std::string> nulls{};
  std::vector<std::pair<std::string, Type>> types{};
  std::string date_format{};
  std::string encoding{};
  std::vector<std::string> columns{};
  bool skip_bad_rows = false;
  bool keep_blank_rows = false;
  bool decimal_comma = false;
  /// Bytes of input for each chunk; 0 lets the job choose.
  std::uint64_t chunk_size = 0;
  /// The client reads the files, and not the nodes.
  bool upload = false;
  /// Arguments of any option that name columns. A dotted path is a column only if it is named here.
  std::vector<std::string> named_columns{};
  /// If not 0, only the top of the table is wanted, and unpacking may stop after this many lines.
  std::uint64_t enough_lines = 0;
  /// A `--type` of a column that the table lacks is ignored.
  bool is_lenient = false;
  /// The rows to leave out at the top and at the end of each file. Without a number, such rows are warned of.
  std::optional<std::uint64_t> skip_first{};
  std::optional<std::uint64_t> skip_last{};
  /// The condition that rows must meet, or nothing.
  std::string where{};
  /// Arguments that name columns which are loaded as hashes if they hold images.
  std::vector<std::string> image_columns{};
  /// The given ones among all formats' `own_options`, by name.
  std::vector<std::pair<std::string, std::string>> format_options{};

  /// Null if it is not given, and empty for a flag that is.
  const std::string* format_option(std::string_view name) const;
  CLEAVE_SERIALIZABLE;
};

inline constexpr std::uint64_t longest_record = std::uint64_t{256} << 20;
inline constexpr std::uint64_t largest_chunk_size = std::uint64_t{512} << 20;
inline constexpr std::size_t most_columns = 100'000;

}  // namespace cleave::core
