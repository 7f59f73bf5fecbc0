#include "io/formats/webdataset/samples.h"

#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::string_view respelling = "./";
/// Stored in users' shards, so it can never change.
constexpr std::string_view respelling_comment = "cleave 1: the leading ./ keeps this sample apart from the one before";
constexpr std::string_view record_name = "a sample";

/// The package's pattern is `__[^/]*__($|/)`.
bool is_metadata(std::string_view name) {
  if (!name.starts_with("__")) return false;
  const std::string_view first_step = name.substr(0, name.find('/'));
  return first_step.size() >= 4 && first_step.ends_with("__");
}

/// The package's pattern is `(?:.*/|)[^.]+`, in which the first dot matches no line feed.
bool is_key(std::string_view key) {
  const std::size_t dot = key.rfind('.');
  if (dot == std::string_view::npos) return !key.empty();
  const std::size_t slash = key.find('/', dot);
  return slash < key.size() - 1 && slash < key.find('\n');
}

}  // namespace

std::optional<MemberName> MemberName::of(std::string_view name) {
  const std::size_t dot = name.find('.', name.rfind('/') + 1);
  if (dot == std::string_view::npos || !is_key(name.substr(0, dot)) || is_metadata(name)) return std::nullopt;
  return MemberName{name.substr(0, dot), name.substr(dot + 1)};
}

std::optional<MemberName> MemberName::of(const TarMember& member) {
  if (member.kind != TarMember::file) return std::nullopt;
  const std::string_view whole = member.name;
  std::optional<MemberName> name = of(whole);
  if (name && member.comment == respelling_comment && whole.starts_with(respelling))
    name->is_respelled = of(whole.substr(respelling.size())).has_value();
  return name;
}

std::string column_of_extension(std::string_view extension) {
  std::string column = lower(extension);
  if (column.empty() || column == key_column || column.front() == '.') column.insert(0, 1, '.');
  return column;
}

std::string_view extension_of_column(std::string_view column) { return column.substr(column.starts_with('.') ? 1 : 0); }

std::string key_of_record(std::string_view record) {
  TarReader reader = TarReader::of_members(record, record_name);
  const TarMember* first = reader.next();
  CLEAVE_ASSERT(first != nullptr);
  return std::string(MemberName::of(*first).value().key);
}

std::string append_respelled(std::string_view record, Array<char>& out) {
  TarReader reader = TarReader::of_members(record, record_name);
  std::string key;
  bool was_respelled = false;
  while (const TarMember* member = reader.next()) {
    const MemberName name = MemberName::of(*member).value();
    if (key.empty()) {
      was_respelled = name.is_respelled;
      key = cat(was_respelled ? "" : respelling, name.original_key());
    }
    append_renamed_member(record, *member, cat(key, ".", name.extension), was_respelled ? "" : respelling_comment, out);
  }
  return key;
}

void append_to_sample(const MemberName& beside, std::string_view column, std::string_view content, Array<char>& out) {
  const std::string name = cat(beside.key, ".", extension_of_column(column));
  const auto parsed = MemberName::of(name);
  if (!parsed || parsed->key != beside.key || name.find('\0') != std::string::npos) {
    fail("the key ", quote(beside.key), " and the column ", quote(column), " make no name of a sample's member: ",
         "a key ends at the first dot after its last slash, and an extension has no slash");
  }
  append_tar_member(name, beside.is_respelled ? respelling_comment : "", content, out);
}

bool leads_outside(std::string_view name) {
  return name.starts_with('/') || name.starts_with("../") || name.find("/../") != std::string_view::npos;
}

}  // namespace cleave::core
