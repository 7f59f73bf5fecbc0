#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cleave::core {

/// `tsv` is `csv` whose usual separator is a tab.
enum class Format : std::uint8_t { csv, tsv };

struct FileFormat {
  Format format = Format::csv;

  /// Reads what `--to` and `--format` take. Throws a usage error that lists the formats.
  static FileFormat named(std::string_view name);
  /// By the extension, if it is a known one.
  static std::optional<FileFormat> of_path(std::string_view path);

  /// Such as "csv".
  std::string name() const;
  bool is_delimited() const { return format == Format::csv || format == Format::tsv; }
  void serialize(auto& archive) { archive(format); }
};

/// The extension without its dot, as it is spelled. Empty if there is none.
std::string extension_of(std::string_view path);

}  // namespace cleave::core
