#include "io/format.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"

namespace cleave::core {
namespace {

/// A format's own name comes first.
constexpr std::array<std::pair<std::string_view, Format>, 3> format_names{
    {{"csv", Format::csv}, {"tsv", Format::tsv}, {"tab", Format::tsv}}};

std::optional<FileFormat> lookup(std::string_view name) {
  const auto* found = std::ranges::find(format_names, lower(name), &std::pair<std::string_view, Format>::first);
  if (found == format_names.end()) return std::nullopt;
  return FileFormat{found->second};
}

}  // namespace

FileFormat FileFormat::named(std::string_view name) {
  if (const auto format = lookup(name)) return *format;
  fail_usage("there is no format ", quote(name), "; the formats are csv and tsv");
}

std::optional<FileFormat> FileFormat::of_path(std::string_view path) { return lookup(extension_of(path)); }

std::string FileFormat::name() const {
  return std::string(std::ranges::find(format_names, format, &std::pair<std::string_view, Format>::second)->first);
}

std::string extension_of(std::string_view path) {
  const std::string extension = std::filesystem::path(path).extension();
  return extension.empty() ? extension : extension.substr(1);
}

}  // namespace cleave::core
