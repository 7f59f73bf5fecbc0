#include "io/format.h"

#include <filesystem>

#include "base/serialize.h"
#include "base/text.h"
#include "io/file_system.h"
#include "io/input/stream.h"
#include "io/table/open_table.h"
#include "io/table/read_options.h"

namespace cleave::core {
namespace {

using namespace std::string_view_literals;

/// The usual extension of each comes first.
constexpr std::pair<std::string_view, Compression> compression_names[] = {
    {"gz", Compression::gzip},   {"gzip", Compression::gzip}, {"zst", Compression::zstd}, {"zstd", Compression::zstd},
    {"bz2", Compression::bzip2}, {"xz", Compression::xz},     {"zip", Compression::zip}};

const TableFormat* find_format(const auto& is_wanted) {
  const auto found = std::ranges::find_if(all_formats(), is_wanted);
  return found == all_formats().end() ? nullptr : *found;
}

const TableFormat* format_of_extension(std::string_view extension) {
  return find_format([plain = lower(extension)](const TableFormat* format) {
    return format->name == plain || std::ranges::count(format->other_extensions, plain) > 0;
  });
}

/// A name may also be another format's extension. In a path it means that format, and anywhere else this one.
const TableFormat* format_of_name(std::string_view name) {
  const TableFormat* own =
      find_format([plain = lower(name)](const TableFormat* format) { return format->name == plain; });
  return own != nullptr ? own : format_of_extension(name);
}

std::string last_extension(std::string_view path) {
  const std::string extension = std::filesystem::path(without_secrets(path)).extension();
  return extension.empty() ? extension : extension.substr(1);
}

}  // namespace

std::optional<Listing> TableFormat::files_of_table(Work& /*work*/, const Input& /*folder*/,
                                                   const ReadOptions& /*options*/) const {
  return std::nullopt;
}

Table TableFormat::open_listed(Job& job, const Listing& listing, const ReadOptions& options) const {
  return open_files(job, listing.inputs, options);
}

std::unique_ptr<Stream> TableFormat::transcribe(Work& /*work*/, Input& /*zip*/, const ReadOptions& /*options*/) const {
  return nullptr;
}

bool register_format(const TableFormat& format) {
  CLEAVE_ASSERT(format_of_extension(format.name) == nullptr);
  all_formats().push_back(&format);
  return true;
}

std::string format_names(bool only_written) {
  std::vector<std::string> names;
  for (const TableFormat* format : all_formats()) {
    if (!format->is_tree() && (!only_written || format->written_as == nullptr)) names.emplace_back(format->name);
  }
  return cat(join(std::span(names).first(names.size() - 1), ", "), " or ", names.back());
}

const TableFormat* format_of_bytes(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  return find_format([&](const TableFormat* format) { return format->recognises(start); });
}

const TableFormat* format_of_notes(std::string_view notes) { return format_of_name(notes.substr(0, notes.find(':'))); }

const TableFormat* tree_format_of(const ReadOptions& options) {
  if (options.format && options.format->format->is_tree()) return options.format->format;
  return find_format([&](const TableFormat* format) {
    return format->is_tree() && options.format_option(format->tree_flag) != nullptr;
  });
}

Compression compression_of_path(std::string_view path) {
  const std::string extension = lower(last_extension(path));
  for (const auto& [name, compression] : compression_names) {
    if (name == extension) return compression;
  }
  return Compression::none;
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

FileFormat FileFormat::named(std::string_view name) {
  const std::string path = cat("_.", name);
  const auto format = of_path(path);
  if (format && extension_of(path) == name)
    return {format_of_name(name.substr(0, name.find('.'))), format->compression};
  fail_usage("there is no format ", quote(name), "; choose ", format_names(),
             ", of which a text format may end in .gz, .zst, .bz2 or .xz");
}

std::optional<FileFormat> FileFormat::of_path(std::string_view path) {
  const std::string extension = extension_of(path);
  const TableFormat* format = format_of_extension(extension.substr(0, extension.find('.')));
  if (format == nullptr) return std::nullopt;
  return FileFormat{format, compression_of_path(path)};
}

std::string FileFormat::name() const {
  for (const auto& [extension, known] : compression_names) {
    if (known == compression) return cat(format->name, ".", extension);
  }
  return std::string(format->name);
}

void FileFormat::serialize(Writer& archive) { archive(std::string(format->name), compression); }

void FileFormat::serialize(Reader& archive) {
  std::string own;
  archive(own, compression);
  format = format_of_name(own);
  if (format == nullptr) fail("a node does not know the format ", quote(own));
}

std::string extension_of(std::string_view path) {
  std::string last = last_extension(path);
  if (compression_of_path(path) == Compression::none) return last;
  const std::string inner = last_extension(path.substr(0, path.size() - last.size() - 1));
  return format_of_extension(inner) != nullptr || lower(inner) == "txt" ? cat(inner, ".", last) : last;
}

}  // namespace cleave::core
