#include "io/format.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "base/text.h"

namespace cleave::core {
namespace {

using namespace std::string_view_literals;

/// A format's own name comes first.
constexpr auto format_names = std::to_array<std::pair<std::string_view, Format>>({{"csv", Format::csv},
                                                                                  {"tsv", Format::tsv},
                                                                                  {"tab", Format::tsv},
                                                                                  {"jsonl", Format::jsonl},
                                                                                  {"ndjson", Format::jsonl},
                                                                                  {"json", Format::jsonl},
                                                                                  {"libsvm", Format::libsvm},
                                                                                  {"svm", Format::libsvm},
                                                                                  {"svmlight", Format::libsvm},
                                                                                  {"parquet", Format::parquet},
                                                                                  {"parq", Format::parquet},
                                                                                  {"pq", Format::parquet},
                                                                                  {"arrow", Format::arrow},
                                                                                  {"feather", Format::arrow},
                                                                                  {"ipc", Format::arrow},
                                                                                  {"arrows", Format::arrow}});
constexpr auto compression_names = std::to_array<std::pair<std::string_view, Compression>>({{"gz", Compression::gzip},
                                                                                            {"gzip", Compression::gzip},
                                                                                            {"zst", Compression::zstd},
                                                                                            {"zstd", Compression::zstd},
                                                                                            {"bz2", Compression::bzip2},
                                                                                            {"xz", Compression::xz},
                                                                                            {"zip", Compression::zip}});

template <class Kind, std::size_t Count>
std::optional<Kind> lookup(const std::array<std::pair<std::string_view, Kind>, Count>& names, std::string_view name) {
  const auto* found = std::ranges::find(names, lower(name), &std::pair<std::string_view, Kind>::first);
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

template <class Kind, std::size_t Count>
std::string_view name_among(const std::array<std::pair<std::string_view, Kind>, Count>& names, Kind kind) {
  return std::ranges::find(names, kind, &std::pair<std::string_view, Kind>::second)->first;
}

/// A label, and then at least three `index:value` in ascending order. Fewer could be times of day.
bool looks_like_libsvm(std::string_view start) {
  const std::vector<std::string> words = split_at(start.substr(0, start.find_first_of("\r\n")), ' ');
  if (words.size() < 4 || words[0].find_first_not_of("+-.0123456789") != std::string::npos) return false;
  std::optional<std::uint64_t> last;
  for (const std::string& word : std::span(words).subspan(1, 3)) {
    const auto index = parse_count(word.substr(0, word.find(':')));
    if (std::ranges::count(word, ':') != 1 || !index || index <= last) return false;
    last = index;
  }
  return true;
}

std::string last_extension(std::string_view path) {
  const std::string extension = std::filesystem::path(path).extension();
  return extension.empty() ? extension : extension.substr(1);
}

}  // namespace

FileFormat FileFormat::named(std::string_view name) {
  const std::string path = cat("_.", name);
  const auto format = of_path(path);
  if (format && extension_of(path) == name) return *format;
  fail_usage("there is no format ", quote(name),
             "; the formats are csv, tsv, jsonl, libsvm, parquet and arrow, and the first four may end in .gz, .zst, "
             ".bz2 or .xz");
}

std::optional<FileFormat> FileFormat::of_path(std::string_view path) {
  const std::string extension = extension_of(path);
  const auto format = lookup(format_names, extension.substr(0, extension.find('.')));
  if (!format) return std::nullopt;
  return FileFormat{*format, compression_of_path(path)};
}

std::string FileFormat::name() const {
  return cat(name_among(format_names, format),
             compression == Compression::none ? "" : cat(".", name_among(compression_names, compression)));
}

std::string extension_of(std::string_view path) {
  std::string last = last_extension(path);
  if (compression_of_path(path) == Compression::none) return last;
  const std::string inner = last_extension(path.substr(0, path.size() - last.size() - 1));
  return lookup(format_names, inner) || lower(inner) == "txt" ? cat(inner, ".", last) : last;
}

Compression compression_of_path(std::string_view path) {
  return lookup(compression_names, last_extension(path)).value_or(Compression::none);
}

Compression compression_of_bytes(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return Compression::gzip;
  const bool skippable_frame = start.size() >= 4 && (start[0] & 0xF0) == 0x50 && start.substr(1, 3) == "\x2A\x4D\x18";
  if (start.starts_with("\x28\xB5\x2F\xFD") || skippable_frame) return Compression::zstd;
  if (start.starts_with("\xFD\x37zXZ\0"sv)) return Compression::xz;
  if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06")) return Compression::zip;
  const bool bzip2 = start.size() >= 10 && start.starts_with("BZh") &&
                     (start.substr(4, 6) == "1AY&SY" || start.substr(4, 6) == "\x17\x72\x45\x38\x50\x90");
  return bzip2 ? Compression::bzip2 : Compression::none;
}

std::optional<Format> format_of_bytes(std::string_view start) {
  if (start.starts_with("PAR1\x15")) return Format::parquet;
  if (start.starts_with("ARROW1\0"sv) || start.starts_with("\xFF\xFF\xFF\xFF")) return Format::arrow;
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  if (looks_like_libsvm(start)) return Format::libsvm;
  std::string tight(start);
  std::erase_if(tight, [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; });
  if (tight.starts_with("{\"") || tight.starts_with("{}") || tight.starts_with("[{\"")) return Format::jsonl;
  return std::nullopt;
}

}  // namespace cleave::core
