#include "io/formats/webdataset/tar.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"

namespace cleave::core {
namespace {

using namespace std::string_view_literals;

struct HeaderField {
  std::size_t offset;
  std::size_t size;

  std::string_view in(std::string_view header) const { return header.substr(offset, size); }
  std::string_view text_in(std::string_view header) const { return in(header).substr(0, in(header).find('\0')); }
};

constexpr HeaderField name_field{0, 100};
constexpr HeaderField mode_field{100, 8};
constexpr HeaderField user_field{108, 8};
constexpr HeaderField group_field{116, 8};
constexpr HeaderField size_field{124, 12};
constexpr HeaderField time_field{136, 12};
constexpr HeaderField checksum_field{148, 8};
constexpr std::size_t type_offset = 156;
constexpr HeaderField magic_field{257, 8};
constexpr HeaderField prefix_field{345, 155};
constexpr std::string_view posix_magic =
    "ustar\0"
    "00"sv;

constexpr std::uint64_t longest_extension = std::uint64_t{1} << 20;
constexpr std::uint64_t largest_size = std::uint64_t{1} << 60;
constexpr std::array<char, 2 * tar_block> zeros{};

std::uint64_t padded(std::uint64_t size) { return (size + tar_block - 1) / tar_block * tar_block; }

/// Octal digits or, after the byte 0x80, GNU's big-endian binary.
std::optional<std::uint64_t> parse_number(std::string_view field) {
  std::uint64_t number = 0;
  if (field.front() == '\x80') {
    for (const char byte : field.substr(1)) {
      if (number >= largest_size >> 8) return std::nullopt;
      number = number << 8 | static_cast<std::uint8_t>(byte);
    }
    return number;
  }
  std::size_t at = 0;
  while (at < field.size() && field[at] == ' ') ++at;
  for (; at < field.size() && field[at] >= '0' && field[at] <= '7'; ++at) number = number << 3 | (field[at] - '0');
  return at == field.size() || field[at] == ' ' || field[at] == 0 ? std::optional(number) : std::nullopt;
}

/// The sum of a header's bytes, with spaces in place of the checksum.
template <class Byte>
std::int32_t checksum_of(std::string_view header) {
  std::int32_t sum = ' ' * checksum_field.size;
  for (std::size_t at = 0; at < tar_block; ++at) sum += +static_cast<Byte>(header[at]);
  for (const char byte : checksum_field.in(header)) sum -= +static_cast<Byte>(byte);
  return sum;
}

/// Some old programs summed signed bytes.
bool has_right_checksum(std::string_view header) {
  const auto stored = parse_number(checksum_field.in(header));
  return stored && (std::cmp_equal(*stored, checksum_of<std::uint8_t>(header)) ||
                    std::cmp_equal(*stored, checksum_of<std::int8_t>(header)));
}

/// A record is "LENGTH KEY=VALUE\n", and its length counts all of that. Returns false at the first that is malformed.
bool for_each_pax_record(std::string_view records, const auto& visit) {
  while (!records.empty() && records.front() != 0) {
    const std::size_t space = records.find(' ');
    const std::uint64_t length = space > 8 ? 0 : parse_count(records.substr(0, space)).value_or(0);
    if (length == 0 || length < space + 3 || length > records.size() || records[length - 1] != '\n') return false;
    const std::string_view entry = records.substr(space + 1, length - space - 2);
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) return false;
    visit(entry.substr(0, equals), entry.substr(equals + 1));
    records.remove_prefix(length);
  }
  return true;
}

std::string pax_record(std::string_view key, std::string_view value) {
  const std::size_t rest = key.size() + value.size() + 3;
  std::size_t length = rest + 1;
  while (length != rest + std::to_string(length).size()) ++length;
  return cat(length, " ", key, "=", value, "\n");
}

std::string naming_records(std::string_view name, std::string_view comment) {
  return pax_record("path", name) + (comment.empty() ? "" : pax_record("comment", comment));
}

void put_octal(char* header, const HeaderField& field, std::uint64_t number) {
  for (std::size_t digit = field.size - 1; digit-- > 0; number >>= 3)
    header[field.offset + digit] = static_cast<char>('0' + (number & 7));
}

/// It has no time and no owner, so that the same rows always give the same bytes.
void append_entry(char type, std::string_view name, std::string_view content, Array<char>& out) {
  char* header = out.extend(tar_block);
  std::fill_n(header, tar_block, 0);
  name.copy(header, name_field.size);
  put_octal(header, mode_field, 0644);
  for (const HeaderField& field : {user_field, group_field, time_field}) put_octal(header, field, 0);
  put_octal(header, size_field, content.size());
  header[type_offset] = type;
  posix_magic.copy(header + magic_field.offset, magic_field.size);
  put_octal(header, checksum_field, checksum_of<std::uint8_t>({header, tar_block}));
  out.append(content);
  out.append(tar_ending().substr(0, padded(content.size()) - content.size()));
}

void append_pax_header(std::string_view records, Array<char>& out) {
  append_entry('x', "././@PaxHeader", records, out);
}

}  // namespace

TarReader TarReader::of_archive(Source source, std::uint64_t size, std::string_view name) {
  return {std::move(source), size, name, true};
}

TarReader TarReader::of_members(std::string_view bytes, std::string_view name) {
  const auto source = [bytes](std::uint64_t offset, std::size_t count) { return bytes.substr(offset, count); };
  return {source, bytes.size(), name, false};
}

const TarMember* TarReader::next() {
  member_.name.clear();
  member_.pax.clear();
  member_.comment.clear();
  for (bool is_extended = false;;) {
    const std::string_view header = next_header();
    if (is_extended && (header.empty() || is_after_end_)) fail_damaged("a long name or a pax header has no member");
    if (header.empty()) return nullptr;
    has_joined_archives_ |= std::exchange(is_after_end_, false);
    if (!is_extended) member_.begin = offset_;
    const auto size = parse_number(size_field.in(header));
    if (!size) fail_damaged("a header's size is no number");
    const char type = header[type_offset];
    if (type == 'g') {
      // Such as the commit that `git archive` notes. Parts do not keep it.
      const auto check = [this](std::string_view key, std::string_view /*value*/) {
        if (key == "path" || key == "size") fail_damaged("a global pax header gives all members one name or size");
      };
      for_each_pax_record(extension_data(*size), check);
      continue;
    }
    if (type == 'x' || type == 'X' || type == 'L' || type == 'K') {
      const std::string_view data = extension_data(*size);
      if (type == 'L') member_.name = data.substr(0, data.find('\0'));
      if (type == 'x' || type == 'X') member_.pax = data;
      is_extended = true;
      continue;
    }
    if (member_.name.empty()) {
      // GNU keeps other things where POSIX has the prefix.
      if (header[prefix_field.offset] != 0 && magic_field.in(header).starts_with("ustar\0"sv))
        member_.name.append(prefix_field.text_in(header)).push_back('/');
      member_.name.append(name_field.text_in(header));
    }
    member_.size = *size;
    finish_member(type);
    return &member_;
  }
}

/// Skips blocks of zeros. Empty at the end.
std::string_view TarReader::next_header() {
  for (;; offset_ += tar_block) {
    const std::size_t count = std::min<std::uint64_t>(tar_block, size_ - offset_);
    const std::string_view block = count == 0 ? ""sv : source_(offset_, count);
    const bool is_blank = count == 0 || (block.front() == 0 && block == tar_ending().substr(0, count));
    if (count < tar_block) {
      if (!is_blank && is_after_end_) fail_damaged("other bytes follow the end of the archive");
      if (!is_blank) fail_cut_off("in the middle of a header");
      if (checks_ && !is_after_end_) fail_cut_off("without the blocks of zeros that close an archive");
      return {};
    }
    if (!is_blank) {
      if (!checks_ || has_right_checksum(block)) return block;
      fail_damaged(offset_ == 0    ? "it does not start with a tar header"
                   : is_after_end_ ? "other bytes follow the end of the archive"
                                   : "a header has the wrong checksum");
    }
    is_after_end_ = true;
  }
}

/// The content of the entry at the offset, which describes the members that follow.
std::string_view TarReader::extension_data(std::uint64_t size) {
  if (size > longest_extension)
    fail_damaged(cat("a long name or a pax header is larger than the limit of ", size_text(longest_extension)));
  if (tar_block + padded(size) > size_ - offset_) fail_cut_off("in the middle of a header");
  const std::uint64_t data = offset_ + tar_block;
  offset_ = data + padded(size);
  return size == 0 ? ""sv : source_(data, size);
}

void TarReader::apply_pax_records() {
  const auto apply = [this](std::string_view key, std::string_view value) {
    if (key == "path") member_.name = value;
    if (key == "comment") member_.comment = value;
    if (key == "size") member_.size = parse_count(value).value_or(largest_size);
    if (key.starts_with("GNU.sparse.")) member_.kind = TarMember::other;
  };
  if (!for_each_pax_record(member_.pax, apply) || member_.size >= largest_size)
    fail_damaged("a pax header is malformed");
}

void TarReader::finish_member(char type) {
  member_.kind = TarMember::file;
  apply_pax_records();
  if (type == 'S' || member_.kind == TarMember::other)
    fail(printable(name_), " has the sparse member ", quote(member_.name), "; pack it again without holes");
  if (type == '5' || (type == 0 && member_.name.ends_with('/'))) {
    member_.kind = TarMember::folder;
  } else if (type == '1' || type == '2') {
    member_.kind = TarMember::link;
  } else if (type != '0' && type != 0 && type != '7') {
    member_.kind = TarMember::other;
  }
  // Links, devices, folders and pipes have no content, whatever their size says.
  if (type >= '1' && type <= '6') member_.size = 0;
  member_.data = offset_ + tar_block;
  if (member_.end() > size_) fail_cut_off(cat("in the middle of its member ", quote(member_.name)));
  offset_ = member_.end();
}

void TarReader::fail_damaged(std::string_view problem) const {
  fail(printable(name_), " is damaged at byte ", with_commas(offset_), ": ", problem);
}

void TarReader::fail_cut_off(std::string_view where) const { fail(printable(name_), " is cut off: it ends ", where); }

void append_tar_member(std::string_view name, std::string_view comment, std::string_view content, Array<char>& out) {
  if (name.size() > name_field.size || !comment.empty()) append_pax_header(naming_records(name, comment), out);
  append_entry('0', name, content, out);
}

void append_renamed_member(std::string_view archive, const TarMember& member, std::string_view name,
                           std::string_view comment, Array<char>& out) {
  // Readers disagree about two pax headers in a row, so the member's own records join the new ones.
  std::string records = naming_records(name, comment);
  for_each_pax_record(member.pax, [&](std::string_view key, std::string_view value) {
    if (key != "path" && key != "comment") records += pax_record(key, value);
  });
  append_pax_header(records, out);
  const std::uint64_t header = member.data - tar_block;
  out.append(archive.substr(header, member.end() - header));
}

std::string_view tar_ending() { return {zeros.data(), zeros.size()}; }

}  // namespace cleave::core
