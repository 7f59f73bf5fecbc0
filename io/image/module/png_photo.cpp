// Most of libpng's time goes to zlib, and to undoing filters one byte at a time. For the one kind of PNG that photos
// have, libdeflate and a pixel at a time are several times as fast. This code only ever declines: libpng words the
// errors.

#include <libdeflate.h>

#include <memory>

#include "io/image/module/decoders.h"

namespace cleave::core {
namespace {

/// Larger images are left to libpng, which needs only one row at a time.
constexpr std::size_t most_inflated_bytes = std::size_t{64} << 20;

using PixelBytes = std::uint8_t __attribute__((vector_size(8)));
/// Only the first four lanes count.
using Pixel = std::int16_t __attribute__((vector_size(16)));

enum class Filter : std::uint8_t { none, sub, up, average, paeth };

Pixel load_pixel(const std::uint8_t* from) { return __builtin_convertvector(load_unaligned<PixelBytes>(from), Pixel); }
Pixel magnitude(Pixel value) { return value > -value ? value : -value; }

Pixel paeth(Pixel left, Pixel above, Pixel corner) {
  const Pixel from_left = magnitude(above - corner);
  const Pixel from_above = magnitude(left - corner);
  const Pixel from_corner = magnitude(left + above - corner - corner);
  const Pixel least_other = from_above < from_corner ? from_above : from_corner;
  return from_left > least_other ? (from_above > from_corner ? corner : above) : left;
}

/// Both are in padded memory. `row` is RGBA: it holds the row above, and gets this one.
template <Filter Kind>
void unfilter(const std::uint8_t* filtered, std::size_t channels, std::span<std::uint8_t> row) {
  const Pixel opaque{0, 0, 0, static_cast<std::int16_t>(channels == 3 ? 255 : 0)};
  Pixel left{};
  Pixel corner{};
  for (std::uint8_t *out = row.data(), *end = out + row.size(); out != end; out += 4, filtered += channels) {
    const Pixel above = load_pixel(out);
    Pixel predicted{};
    if constexpr (Kind == Filter::sub) predicted = left;
    if constexpr (Kind == Filter::up) predicted = above;
    if constexpr (Kind == Filter::average) predicted = (left + above) >> 1;
    if constexpr (Kind == Filter::paeth) predicted = paeth(left, above, corner);
    left = (load_pixel(filtered) + predicted) & 255;
    corner = above;
    const PixelBytes bytes = __builtin_convertvector(left | opaque, PixelBytes);
    std::memcpy(out, &bytes, 4);
  }
}

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t number = 0;
  for (const char byte : bytes.substr(0, 4)) number = number << 8 | static_cast<std::uint8_t>(byte);
  return number;
}

/// The contents of the IDAT chunks at the front, end to end. Empty if one is cut off or has the wrong checksum.
Array<char> compressed_pixels(std::string_view& chunks) {
  constexpr std::size_t framing = 12;
  Array<char> joined;
  joined.reserve(chunks.size());
  while (chunks.size() >= framing && chunks.substr(4, 4) == "IDAT") {
    const std::size_t size = big_endian(chunks);
    if (size > chunks.size() - framing) return {};
    if (libdeflate_crc32(0, &chunks[4], 4 + size) != big_endian(chunks.substr(8 + size))) return {};
    joined.append(chunks.substr(8, size));
    chunks.remove_prefix(framing + size);
  }
  return joined;
}

}  // namespace

bool decode_png_photo(std::string_view chunks, std::size_t width, std::size_t height, std::size_t channels,
                      Thumbnail& thumbnail) {
  const std::size_t stride = 1 + width * channels;
  if (stride * height > most_inflated_bytes) return false;
  const Array<char> packed = compressed_pixels(chunks);
  if (packed.empty() || chunks.find("eXIf") != std::string_view::npos) return false;
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), &libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  Array<std::uint8_t> filtered(stride * height);
  if (libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(), filtered.data(), filtered.size(),
                                 nullptr) != LIBDEFLATE_SUCCESS)
    return false;

  constexpr std::array unfilters{&unfilter<Filter::none>, &unfilter<Filter::sub>, &unfilter<Filter::up>,
                                 &unfilter<Filter::average>, &unfilter<Filter::paeth>};
  for (std::size_t y = 0; y < height; ++y) {
    if (filtered[y * stride] >= unfilters.size()) return false;
  }
  Array<std::uint8_t> row(4 * width, 0);
  for (std::size_t y = 0; y < height; ++y) {
    unfilters[filtered[y * stride]](&filtered[y * stride + 1], channels, row);
    thumbnail.add_rgba(row.data());
  }
  return true;
}

}  // namespace cleave::core
