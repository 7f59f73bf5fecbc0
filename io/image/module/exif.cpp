#include "io/image/module/decoders.h"

namespace cleave::core {

int exif_orientation(std::string_view exif) {
  constexpr std::uint32_t orientation_tag = 0x0112;
  constexpr std::uint32_t long_type = 4;
  constexpr std::size_t entry_size = 12;
  if (exif.starts_with(exif_prefix)) exif.remove_prefix(exif_prefix.size());
  const bool is_big_endian = exif.starts_with("MM");
  if (!is_big_endian && !exif.starts_with("II")) return 1;
  // Past the end, every number is 0.
  const auto number = [&](std::size_t offset, std::size_t size) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < size && offset + size <= exif.size(); ++i)
      value = value << 8 | static_cast<std::uint8_t>(exif[offset + (is_big_endian ? i : size - 1 - i)]);
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0, entries = number(directory, 2); i < entries; ++i) {
    const std::size_t entry = directory + 2 + i * entry_size;
    if (number(entry, 2) != orientation_tag) continue;
    const std::uint32_t orientation = number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
    return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
  }
  return 1;
}

}  // namespace cleave::core
