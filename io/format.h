#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cleave::core {

/// `tsv` is `csv` whose usual separator is a tab.
enum class Format : std::uint8_t { csv, tsv, jsonl, libsvm, parquet, arrow };
enum class Compression : std::uint8_t { none, gzip, zstd, bzip2, xz, zip };

struct FileFormat {
  Format format = Format::csv;
  Compression compression = Compression::none;

  /// Reads what `--to` and `--format` take. Throws a usage error that lists the formats.
  static FileFormat named(std::string_view name);
  /// By the extension, if it is that of a format.
  static std::optional<FileFormat> of_path(std::string_view path);

  /// Such as "csv" or "jsonl.zst".
  std::string name() const;
  bool is_delimited() const { return format == Format::csv || format == Format::tsv; }
  bool is_columnar() const { return format == Format::parquet || format == Format::arrow; }
  bool is_like(const FileFormat& other) const {
    return format == other.format || (is_delimited() && other.is_delimited());
  }
  void serialize(auto& archive) { archive(format, compression); }
};

/// The extension without its dot, as it is spelled, such as "CSV" or "csv.gz". Empty if there is none.
std::string extension_of(std::string_view path);

Compression compression_of_path(std::string_view path);
/// What the first bytes of a file show.
Compression compression_of_bytes(std::string_view start);
std::optional<Format> format_of_bytes(std::string_view start);
inline constexpr std::size_t telling_bytes = 128;

}  // namespace cleave::core
