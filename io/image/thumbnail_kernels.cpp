// Lengths are counted in 64ths of a pixel, so that the edges of pixels and those of cells all fall on whole numbers.

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "io/image/thumbnail.h"

namespace cleave::core {
namespace {

/// The weights of ITU-R BT.601, which JPEG uses, in 256ths.
std::uint32_t luma(std::uint32_t red, std::uint32_t green, std::uint32_t blue) {
  return (77 * red + 150 * green + 29 * blue + 128) >> 8;
}

std::uint32_t checked_width(std::uint64_t width, std::uint64_t height) {
  const std::string size = cat("has ", with_commas(width), " by ", with_commas(height), " pixels");
  if (width == 0 || height == 0) fail(size);
  if (std::max(width, height) > Thumbnail::longest_side || width * height > Thumbnail::most_pixels) {
    fail(size, "; the limit is ", with_commas(Thumbnail::most_pixels), ", and ", with_commas(Thumbnail::longest_side),
         " on a side");
  }
  return static_cast<std::uint32_t>(width);
}

}  // namespace

Thumbnail::Thumbnail(std::uint64_t width, std::uint64_t height, std::uint32_t step)
    : width_(checked_width(width, height)),
      height_(static_cast<std::uint32_t>(height)),
      step_(step),
      columns_((width + step - 1) / step),
      row_(columns_),
      band_(columns_, 0),
      sums_(side * side, 0) {}

template <class Sample>
void Thumbnail::add_levels(const Sample* row) {
  std::uint32_t top = rows_added_ * step_ * side;
  ++rows_added_;
  const std::uint32_t bottom = std::min(rows_added_ * step_, height_) * side;
  while (top < bottom) {
    const std::uint32_t band = top / height_;
    const std::uint32_t band_end = (band + 1) * height_;
    const auto weight = static_cast<std::uint16_t>(std::min(bottom, band_end) - top);
    std::uint32_t* __restrict sums = band_.data();
    for (std::size_t x = 0, count = columns_; x < count; ++x) sums[x] += std::uint32_t{weight} * row[x];
    top += weight;
    if (top == band_end) finish_band(band);
  }
}

void Thumbnail::finish_band(std::size_t band) {
  const std::uint64_t pixel = std::uint64_t{step_} * side;
  // The sum from the left edge up to each cell's right edge, less that of the cell before.
  std::uint64_t whole_pixels = 0;
  std::uint64_t before = 0;
  for (std::size_t cell = 0, x = 0; cell < side; ++cell) {
    const std::uint64_t edge = (cell + 1) * width_;
    for (; (x + 1) * pixel < edge; ++x) whole_pixels += band_[x];
    const std::uint64_t up_to_edge = whole_pixels * pixel + band_[x] * (edge - x * pixel);
    sums_[band * side + cell] = up_to_edge - std::exchange(before, up_to_edge);
  }
  std::ranges::fill(band_, 0);
}

void Thumbnail::add_grey(const std::uint8_t* pixels) { add_levels(pixels); }

template <class Sample>
void Thumbnail::add_blended(const Sample* pixels) {
  constexpr std::uint32_t white = std::numeric_limits<Sample>::max();
  std::uint16_t* __restrict row = row_.data();
  for (std::size_t x = 0, count = columns_; x < count; ++x, pixels += 4) {
    const std::uint32_t darkness = white - luma(pixels[0], pixels[1], pixels[2]);
    row[x] = static_cast<std::uint16_t>(white - darkness * pixels[3] / white);
  }
  add_levels(row_.data());
}

void Thumbnail::add_rgba(const std::uint8_t* pixels) { add_blended(pixels); }

void Thumbnail::add_rgba(const std::uint16_t* pixels) {
  is_deep_ = true;
  add_blended(pixels);
}

void Thumbnail::add_cmyk(const std::uint8_t* pixels, bool inverted) {
  const std::uint32_t flip = inverted ? 0 : 255;
  for (std::size_t x = 0; x < columns_; ++x, pixels += 4) {
    const std::uint32_t colour = luma(pixels[0] ^ flip, pixels[1] ^ flip, pixels[2] ^ flip);
    row_[x] = static_cast<std::uint16_t>(colour * (pixels[3] ^ flip) / 255);
  }
  add_levels(row_.data());
}

Thumbnail::Levels Thumbnail::levels(int orientation) const {
  // Scanners and microscopes often use only a few of 16 bits, so the brightest cell of such an image counts as white.
  const std::uint64_t least_white = std::uint64_t{255} * width_ * height_;
  const std::uint64_t white = is_deep_ ? std::max(least_white, std::ranges::max(sums_)) : least_white;
  const bool transposes = orientation >= 5;
  const bool mirrors = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool flips = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Levels upright{};
  for (std::size_t row = 0; row < side; ++row) {
    for (std::size_t column = 0; column < side; ++column) {
      const std::size_t x = mirrors ? side - 1 - column : column;
      const std::size_t y = flips ? side - 1 - row : row;
      upright[transposes ? x * side + y : y * side + x] =
          static_cast<std::int16_t>(sums_[row * side + column] * (std::uint64_t{255} * 16) / white);
    }
  }
  return upright;
}

}  // namespace cleave::core
