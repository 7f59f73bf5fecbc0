#include "io/formats/delta/deletion_vector.h"

#include <zlib.h>

#include "base/buffer.h"
#include "base/text.h"
#include "frame/value_text.h"
#include "io/file_system.h"
#include "io/formats/delta/bitmap.h"
#include "io/formats/delta/snapshot.h"

namespace cleave::core {
namespace {

[[noreturn]] void fail_damaged(const std::string& path = {}) {
  fail("its deletion vector", path.empty() ? "" : " in " + printable(path), " is damaged");
}

std::string path_of(const DeletionVector& vector, const std::string& table) {
  if (vector.storage == "p") return checked_path(table, resolve_uri(table, vector.place));
  constexpr std::size_t uuid_letters = 20;
  if (vector.storage != "u" || vector.place.size() < uuid_letters) fail_damaged();
  const std::string folder = vector.place.substr(0, vector.place.size() - uuid_letters);
  const auto uuid = decode_z85(std::string_view(vector.place).substr(folder.size()));
  if (!uuid) fail_damaged();
  Values value{Storage::bytes};
  value.texts.push_back(*uuid);
  return cat(table, "/", folder, folder.empty() ? "" : "/", "deletion_vector_", text_of({Type::uuid}, value, 0),
             ".bin");
}

std::uint32_t load_big_endian(const char* at) { return __builtin_bswap32(load_unaligned<std::uint32_t>(at)); }

/// In a file, a bitmap stands between its size and its CRC-32. The file's first byte is its version.
std::string read_bitmap(const DeletionVector& vector, const std::string& path) {
  const std::unique_ptr<FileReader> file = file_system_of(path).open(path, path);
  if (vector.size > file->stamp().size) fail_damaged(path);
  std::string framed(vector.size + 8, 0);
  if (file->read_at(std::max<std::uint64_t>(vector.offset, 1), framed) != framed.size()) fail_damaged(path);
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(&framed[4]), vector.size);
  if (load_big_endian(framed.data()) != vector.size || load_big_endian(&framed[4 + vector.size]) != checksum)
    fail_damaged(path);
  return framed.substr(4, vector.size);
}

}  // namespace

Array<std::uint32_t> DeletionVector::kept_rows(const std::string& table, std::uint64_t first,
                                               std::uint32_t count) const {
  const std::string path = storage == "i" ? "" : path_of(*this, table);
  const std::string bitmap = path.empty() ? decode_z85(place).value_or("") : read_bitmap(*this, path);
  auto rows = rows_not_in(bitmap, cardinality, first, count);
  if (!rows) fail_damaged(path);
  return std::move(*rows);
}

}  // namespace cleave::core
