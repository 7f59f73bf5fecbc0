#include "io/formats/file_tree/file_row.h"

#include "base/text.h"

namespace cleave::core {
namespace {

template <class T>
void put(const T& value, Array<char>& out) {
  std::memcpy(out.extend(sizeof value), &value, sizeof value);
}

template <class T>
T next(std::string_view& bytes) {
  CLEAVE_ASSERT(bytes.size() >= sizeof(T));
  const T value = load_unaligned<T>(bytes.data());
  bytes.remove_prefix(sizeof(T));
  return value;
}

void put_text(std::string_view text, Array<char>& out) {
  put(static_cast<std::uint32_t>(text.size()), out);
  out.append(text);
}

std::string_view next_text(std::string_view& bytes) {
  const auto size = next<std::uint32_t>(bytes);
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return text;
}

}  // namespace

std::string_view ListedFile::folder() const {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view ListedFile::name() const { return path.substr(path.rfind('/') + 1); }

std::string_view ListedFile::stem() const {
  const std::string_view own = name();
  return own.substr(0, own.rfind('.'));
}

std::string_view ListedFile::extension() const {
  const std::string_view own = name();
  return own.substr(std::min(stem().size() + 1, own.size()));
}

void FileRow::read(std::string_view record) {
  root = next<std::uint32_t>(record);
  files.resize(next<std::uint32_t>(record));
  for (ListedFile& file : files) {
    file.path = next_text(record);
    file.size = next<std::uint64_t>(record);
    file.modified = next<std::int64_t>(record);
    file.version = next_text(record);
  }
  joined = record;
}

void FileRow::append_to(Array<char>& records) const {
  put(root, records);
  put(static_cast<std::uint32_t>(files.size()), records);
  for (const ListedFile& file : files) {
    put_text(file.path, records);
    put(file.size, records);
    put(file.modified, records);
    put_text(file.version, records);
  }
  records.append(joined);
}

void Cases::add(std::string_view name) {
  if (count++ == 0 || name < example) example = name;
}

std::string Cases::text(std::string_view noun, std::string_view rest, std::string_view plural) const {
  return cat(count_of(count, noun, plural), rest, count == 1 ? ": " : ", such as ", printable(example));
}

}  // namespace cleave::core
