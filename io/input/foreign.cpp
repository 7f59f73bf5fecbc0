#include "io/input/foreign.h"

#include <algorithm>

#include "base/text.h"
#include "io/file_system.h"

namespace cleave::core {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view what;
  std::size_t offset = 0;
};

constexpr Signature signatures[] = {
    {"\x89PNG\r\n", "a PNG image, not a table"},
    {"\xFF\xD8\xFF", "a JPEG image, not a table"},
    {"GIF87a", "a GIF image, not a table"},
    {"GIF89a", "a GIF image, not a table"},
    {"II*\0"sv, "a TIFF image, not a table"},
    {"MM\0*"sv, "a TIFF image, not a table"},
    {"WEBPVP8", "a WebP image, not a table", 8},
    {"WAVEfmt ", "a WAV recording, not a table", 8},
    {"fLaC\0"sv, "a FLAC recording, not a table"},
    {"OggS\0"sv, "an Ogg recording, not a table"},
    {"ID3\x03\0"sv, "an MP3 recording, not a table"},
    {"ID3\x04\0"sv, "an MP3 recording, not a table"},
    {"\xFF\xFB", "an MP3 recording, not a table"},
    {"\0\0\0\0\x36\0\0\0\x28\0"sv, "a BMP image, not a table", 6},
    {"ftypheic", "a HEIC image, not a table", 4},
    {"ftypavif", "an AVIF image, not a table", 4},
    {"DICM\x02\0"sv, "a DICOM image, not a table", 128},
    {"ftypM4A ", "an M4A recording, not a table", 4},
    {"ftypisom", "an MP4 recording, not a table", 4},
    {"ftypmp42", "an MP4 recording, not a table", 4},
    {"%PDF-", "a PDF document, not a table"},
    {"\177ELF", "a program, not a table"},
    {"<!DOCTYPE html", "an HTML page, not a table; if it was downloaded, check the link"},
    {"<!doctype html", "an HTML page, not a table; if it was downloaded, check the link"},
    {"<?xml ", "an XML document; save its table as CSV"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the data with: git lfs pull"},
    {"\xD0\xCF\x11\xE0",
     "an old Excel workbook (.xls), one with a password, or another Office file; save it as .xlsx without a password, "
     "or as CSV"},
    {"SQLite format 3\0"sv, "an SQLite database; export a table, as with: sqlite3 -header -csv"},
    {"\x89HDF\r\n", "an HDF5 file; export its table"},
    {"\x93NUMPY", "a NumPy array; export it as a table"},
    {"\x80\x04\x95", "a Python pickle; export its table"},
    {"\x80\x05\x95", "a Python pickle; export its table"},
    {"7z\xBC\xAF", "a 7z archive; unpack it first"},
    {"Rar!\x1A", "a RAR archive; unpack it first"}};

/// A table whose log says which of its files count.
struct Lakehouse {
  std::string_view name;
  std::string_view log_folder;
  /// If not empty, the log's folder counts only with such a file in it.
  std::string_view log_file;
  std::string_view advice;

  std::string problem() const { return cat(name, " table, whose files may hold deleted and replaced rows; ", advice); }
};

constexpr Lakehouse lakehouses[] = {
    {"a Delta Lake", "_delta_log", "", "name its folder, unpacked and as the only input"},
    {"an Iceberg", "metadata", ".metadata.json",
     "export its current rows with PyIceberg or Spark, and give cleave those"},
    {"a Hudi", ".hoodie", "", "export its current rows with Spark, and give cleave those"}};

}  // namespace

void refuse_foreign_file(const std::string& name, std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  for (const auto& [bytes, what, offset] : signatures) {
    if (offset >= start.size() || !start.substr(offset).starts_with(bytes)) continue;
    const bool is_sample =
        what.ends_with("image, not a table") || what.ends_with("recording, not a table") || what.starts_with("a PDF");
    fail(printable(name), " is ", what,
         is_sample ? cat("; to take each file of a folder as a row, add ", flag("files")) : "");
  }
}

std::string lakehouse_problem(const std::string& folder) {
  FileSystem& file_system = file_system_of(folder);
  for (const Lakehouse& kind : lakehouses) {
    const std::string log = cat(folder, "/", kind.log_folder);
    const auto is_log_file = [&](const FolderEntry& entry) {
      return entry.name.find(kind.log_file) != std::string::npos;
    };
    if (file_system.stat(log).kind != FileInfo::folder) continue;
    try {
      if (kind.log_file.empty() || std::ranges::any_of(file_system.list(log, log), is_log_file)) return kind.problem();
    } catch (const Error&) {
      // A folder far above the data may have this common name, and be closed to the user.
      if (!file_system.is_local()) throw;
    }
  }
  return {};
}

void refuse_lakehouse_member(const std::string& zip, const std::string& member) {
  for (const Lakehouse& kind : lakehouses) {
    const std::size_t log = cat("/", member).find(cat("/", kind.log_folder, "/"));
    if (log != std::string::npos && member.find(kind.log_file, log) != std::string::npos)
      fail(printable(zip), " holds ", kind.problem());
  }
}

}  // namespace cleave::core
