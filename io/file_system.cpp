#include "io/file_system.h"

#include <fcntl.h>

#include <filesystem>
#include <map>

#include "base/array.h"
#include "base/assert.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/url.h"
#include "io/missing.h"
#include "io/read_ahead.h"

namespace cleave::core {
namespace {

std::map<std::string, FileSystem*>& file_systems() {
  static auto& by_scheme = *new std::map<std::string, FileSystem*>;
  return by_scheme;
}

/// Empty for a local path. One slash after the colon is enough, since path libraries turn s3://a into s3:/a.
std::string scheme_of(std::string_view path) {
  const std::size_t end = path.find(":/");
  if (end == std::string_view::npos) return {};
  const std::string scheme = lower(path.substr(0, end));
  const bool is_scheme = scheme.size() > 1 && scheme[0] >= 'a' &&
                         scheme.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.:") == std::string::npos;
  return is_scheme ? scheme : "";
}

}  // namespace

FileSystem& file_system_of(std::string_view path) {
  const std::string scheme = scheme_of(path);
  if (scheme.empty()) return local_file_system();
  const auto found = file_systems().find(scheme);
  if (found != file_systems().end()) return *found->second;
  // The rest of a URL may hold a password.
  fail_usage(scheme, ":// URLs are not supported; give a local path, or an s3://, http:// or https:// URL");
}

bool register_file_system(std::string scheme, FileSystem& file_system) {
  CLEAVE_ASSERT(!file_systems().contains(scheme));
  return file_systems().emplace(std::move(scheme), &file_system).second;
}

std::string absolute_path(const std::string& path, const std::string& folder) {
  if (!file_system_of(path).is_local() || path.starts_with('/')) return path;
  return (folder.empty() ? std::filesystem::current_path() : std::filesystem::path(folder)) / path;
}

bool is_web_address(std::string_view path) {
  const std::string scheme = scheme_of(path);
  return scheme == "http" || scheme == "https";
}

std::string without_secrets(std::string_view path) {
  return is_web_address(path) ? url_without_secrets(path) : std::string(path);
}

bool has_file(const std::string& path) {
  const FileInfo::Kind kind = stat_file(path).kind;
  return kind == FileInfo::file || (kind == FileInfo::stream && is_web_address(path));
}

std::string why_missing(const FileInfo& info) {
  return info.explanation.empty() ? std::make_error_code(info.why_missing).message() : info.explanation;
}

FileInfo stat_file(const std::string& path) { return file_system_of(path).stat(absolute_path(path)); }

std::string read_file(const std::string& path) {
  FileSystem& file_system = file_system_of(path);
  const FileInfo info = stat_file(path);
  // A manifest or a model may come through a pipe.
  if (info.kind == FileInfo::stream && file_system.is_local()) return File(path, O_RDONLY, path).read_all();
  const auto file = info.kind == FileInfo::file || info.kind == FileInfo::stream
                        ? file_system.open_listed(absolute_path(path), path, info.stamp)
                        : file_system.open(absolute_path(path), path);
  std::string bytes(file->stamp().size, 0);
  bytes.resize(file->read_at(0, bytes));
  // A download does not tell its size.
  for (std::string block(65536, 0); info.kind == FileInfo::stream;) {
    const std::size_t count = file->read_at(bytes.size(), block);
    if (count == 0) break;
    bytes.append(block, 0, count);
  }
  return bytes;
}

void FileSystem::write_whole(const Destination& destination, std::string_view bytes) {
  try {
    const auto file = create(destination);
    file->write(bytes);
    file->close();
    commit(destination);
  } catch (const Error&) {
    discard(destination.draft);
    throw;
  }
}

void write_file(const Destination& destination, std::string_view bytes) {
  file_system_of(destination.path).write_whole(destination, bytes);
}

std::string checksum_text(std::uint64_t checksum) { return "xxh3:" + hex_text(checksum); }

Written measure_file(const std::string& path, const std::function<void()>& between_blocks) {
  FileSystem& file_system = file_system_of(path);
  ReadAhead read_ahead(1, UINT64_MAX);
  auto file = file_system.open(path, path);
  if (file_system.has_latency() && file->stamp().size > 0)
    file = read_ahead.open({path, without_secrets(path), file->stamp()});
  Array<char> block(std::size_t{1} << 20);
  Checksum checksum;
  std::uint64_t bytes = 0;
  while (const std::size_t count = file->read_at(bytes, block)) {
    between_blocks();
    checksum.add({block.data(), count});
    bytes += count;
  }
  return {bytes, checksum.value()};
}

}  // namespace cleave::core
