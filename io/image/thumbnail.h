#pragma once

#include <array>
#include <cstdint>

#include "base/array.h"

namespace cleave::core {

/// The mean brightness in each cell of a square grid that is laid over an image, whatever its proportions. It takes the
/// image row by row, and works in integers alone. Belongs to one thread.
class Thumbnail {
 public:
  static constexpr std::size_t side = 64;
  /// Row by row, in sixteenths of a level from 0 to 255.
  using Levels = std::array<std::int16_t, side * side>;

  static constexpr std::uint64_t longest_side = 65'535;
  static constexpr std::uint64_t most_pixels = 150'000'000;

  /// Throws for an image past the limits, so a decoder calls it before it decodes. Each pixel that it is given
  /// stands for `step` by `step` pixels of the image, or for fewer at the right and the bottom.
  Thumbnail(std::uint64_t width, std::uint64_t height, std::uint32_t step = 1);

  /// These take the next row.
  void add_grey(const std::uint8_t* pixels);
  /// What is transparent counts as white.
  void add_rgba(const std::uint8_t* pixels);
  void add_rgba(const std::uint16_t* pixels);
  /// With `inverted`, 255 is no ink.
  void add_cmyk(const std::uint8_t* pixels, bool inverted);

  /// Once all rows are there. `orientation` is that of EXIF, from 1 to 8.
  Levels levels(int orientation) const;

 private:
  template <class Sample>
  void add_levels(const Sample* row);
  template <class Sample>
  void add_blended(const Sample* pixels);
  void finish_band(std::size_t band);

  std::uint32_t width_;
  std::uint32_t height_;
  std::uint32_t step_;
  std::size_t columns_;
  std::uint32_t rows_added_ = 0;
  bool is_deep_ = false;
  Array<std::uint16_t> row_;
  /// For each column, its weighted sum over the band of cells that is being filled.
  Array<std::uint32_t> band_;
  Array<std::uint64_t> sums_;
};

}  // namespace cleave::core
