// Any bytes as a tar archive. A member lies within them, and keeps its key and content when it is respelled twice. The
// first byte says whether checksums count, since few mutations would get past them.

#include <cstdlib>

#include "cleave/error.h"
#include "io/formats/webdataset/samples.h"

namespace {

using namespace cleave::core;

/// Lets a short input have several headers: each byte 0xFF stands for zeros up to the end of the block.
std::string with_padding(std::string_view input) {
  std::string bytes;
  for (const char byte : input) {
    byte == '\xFF' ? bytes.resize((bytes.size() / tar_block + 1) * tar_block) : bytes.push_back(byte);
  }
  return bytes;
}

void check_member(std::string_view archive, const TarMember& member) {
  if (member.begin >= member.data || member.end() > archive.size()) std::abort();
  const auto name = MemberName::of(member);
  // A longer pax header might pass the limit.
  if (!name || member.data - member.begin > 100'000) return;
  Array<char> once;
  Array<char> twice;
  const std::string other_key = append_respelled(archive.substr(member.begin, member.end() - member.begin), once);
  if (other_key == name->key || key_of_record(view_of(once)) != other_key) std::abort();
  if (append_respelled(view_of(once), twice) != name->key) std::abort();
  TarReader reader = TarReader::of_members(view_of(twice), "respelled");
  const TarMember* again = reader.next();
  if (view_of(twice).substr(again->data, again->size) != archive.substr(member.data, member.size)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string expanded = with_padding({data + 1, size - 1});
  const std::string_view archive = expanded;
  const auto source = [archive](std::uint64_t offset, std::size_t count) {
    if (offset + count > archive.size()) std::abort();
    return archive.substr(offset, count);
  };
  TarReader reader =
      data[0] % 4 == 0 ? TarReader::of_archive(source, archive.size(), "any") : TarReader::of_members(archive, "any");
  while (true) {
    const TarMember* member = nullptr;
    try {
      member = reader.next();
    } catch (const cleave::Error&) {
      return 0;
    }
    if (member == nullptr) return 0;
    check_member(archive, *member);
  }
}
