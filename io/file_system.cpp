#include "io/file_system.h"

#include <fcntl.h>

#include <filesystem>
#include <map>

#include "base/array.h"
#include "base/assert.h"
#include "base/hash.h"
#include "base/text.h"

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
  fail_usage(scheme, ":// URLs are not supported; give a local path, and copy the files with another tool");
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
  if (!is_web_address(path)) return std::string(path);
  const std::size_t host = std::min(path.find_first_not_of('/', path.find(':') + 1), path.size());
  std::string_view rest = path.substr(host);
  if (const std::size_t at = rest.substr(0, rest.find_first_of("/?#")).rfind('@'); at != std::string_view::npos)
    rest.remove_prefix(at + 1);
  return cat(path.substr(0, host), rest.substr(0, rest.find_first_of("?#")));
}

FileInfo stat_file(const std::string& path) { return file_system_of(path).stat(absolute_path(path)); }

std::string read_file(const std::string& path) {
  // A manifest or a model may come through a pipe.
  if (stat_file(path).kind == FileInfo::stream) return File(path, O_RDONLY, path).read_all();
  const auto file = file_system_of(path).open(absolute_path(path), path);
  std::string bytes(file->stamp().size, 0);
  bytes.resize(file->read_at(0, bytes));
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
  const auto file = file_system_of(path).open(path, path);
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
