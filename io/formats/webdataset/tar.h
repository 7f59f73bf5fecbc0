#pragma once

// The headers of tar archives: ustar, GNU's long names and sizes, and pax. Nothing is ever unpacked to a file.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/array.h"

namespace cleave::core {

inline constexpr std::size_t tar_block = 512;

struct TarMember {
  enum Kind : std::uint8_t { file, folder, link, other };

  Kind kind = file;
  std::string name{};
  /// Where its first header starts, which may be a long name's or a pax header.
  std::uint64_t begin = 0;
  /// Where its content starts, right after its own header.
  std::uint64_t data = 0;
  std::uint64_t size = 0;
  /// Its pax records, and the comment among them.
  std::string pax{};
  std::string comment{};

  std::uint64_t end() const { return data + (size + tar_block - 1) / tar_block * tar_block; }
};

/// Goes through the members of an archive, or of a range of one that starts at a member. It reads on past the blocks
/// of zeros that end an archive, as `tar --ignore-zeros` does. Bad input throws an error that names the archive and the
/// offset. Belongs to one thread.
class TarReader {
 public:
  /// Gives exactly these bytes, which stay valid until the next call.
  using Source = std::function<std::string_view(std::uint64_t offset, std::size_t count)>;

  /// Checks every header's checksum, and that the archive has its end. `name` must outlive the reader.
  static TarReader of_archive(Source source, std::uint64_t size, std::string_view name);
  /// For whole members that were checked before. Offsets count from the start of `bytes`.
  static TarReader of_members(std::string_view bytes, std::string_view name);

  /// Null at the end. The member is valid until the next call.
  const TarMember* next();
  /// Whether members have followed the end of an archive.
  bool has_joined_archives() const { return has_joined_archives_; }

 private:
  TarReader(Source source, std::uint64_t size, std::string_view name, bool checks)
      : source_(std::move(source)), size_(size), name_(name), checks_(checks) {}

  std::string_view next_header();
  std::string_view extension_data(std::uint64_t size);
  void apply_pax_records();
  void finish_member(char type);
  [[noreturn]] void fail_damaged(std::string_view problem) const;
  [[noreturn]] void fail_cut_off(std::string_view where) const;

  Source source_;
  std::uint64_t size_;
  std::string_view name_;
  bool checks_;
  std::uint64_t offset_ = 0;
  bool is_after_end_ = false;
  bool has_joined_archives_ = false;
  TarMember member_;
};

/// Appends a regular file. A name that ustar cannot hold, or a comment, gets a pax header.
void append_tar_member(std::string_view name, std::string_view comment, std::string_view content, Array<char>& out);
/// Appends a member of `archive` with another name and comment. Its own header and its content keep their bytes.
void append_renamed_member(std::string_view archive, const TarMember& member, std::string_view name,
                           std::string_view comment, Array<char>& out);
/// The two blocks of zeros that end an archive.
std::string_view tar_ending();

}  // namespace cleave::core
