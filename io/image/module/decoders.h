#pragma once

// See ImageModule for the contract.

#include <string_view>

#include "io/image/thumbnail.h"

namespace cleave::core {

Thumbnail::Levels decode_jpeg(std::string_view bytes);
Thumbnail::Levels decode_png(std::string_view bytes);
Thumbnail::Levels decode_webp(std::string_view bytes);

/// A quicker way for a PNG of 8-bit RGB or RGBA that is not interlaced, given its chunks from the first IDAT on.
/// Returns false, and leaves the thumbnail alone, if anything is unusual or wrong.
bool decode_png_photo(std::string_view chunks, std::size_t width, std::size_t height, std::size_t channels,
                      Thumbnail& thumbnail);

inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};
/// From 1 to 8. It is 1, for upright, where the EXIF data does not say or is malformed, as viewers take it.
int exif_orientation(std::string_view exif);

}  // namespace cleave::core
