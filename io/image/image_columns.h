#pragma once

// A column of images is too large to be kept as a key. So each cell is replaced, as it is read, by a hashed cell: a
// mark, a digest of its bytes, and its perceptual hash or else what is wrong with it. All functions are thread-safe.

#include "io/image/perceptual_hash.h"
#include "io/table/table.h"

namespace cleave::core {

struct ImageHash {
  /// Flat and bad images have no perceptual hash, and are alike only if their bytes are equal.
  enum Kind : std::uint64_t { null, perceptual, flat, bad };

  Kind kind = null;
  std::array<std::uint64_t, 2> digest{};
  PerceptualHash bits{};
};

/// The columns that arguments such as ReadOptions::image_columns name. Those that the table lacks are passed over.
std::vector<std::uint32_t> image_columns_among(std::span<const std::string> names,
                                               std::span<const std::string> arguments);

/// It is binary, or Hugging Face's struct of `bytes` and `path`.
bool may_hold_images(const Field& field);
/// Whether a chunk of such a column has an image, of any format, or a hashed cell. Other bytes are compared as text.
bool shows_images(const Field& field, const Buffer& chunk);

/// A binary chunk of hashed cells. Cells that are hashed already stay. `name_of` words a row for messages, or gives
/// nothing. A bad image is no failure here.
Buffer hash_images(const Work& work, const Field& field, const Buffer& chunk,
                   const std::function<std::string(std::size_t row)>& name_of = {});

/// Carries out ColumnRead::hashes_images on a piece that has been read. A piece without images is left as it is, unless
/// the read's evidence says that other pieces have some.
void hash_image_columns(const Work& work, const Table& table, const Piece& piece, std::span<const ColumnRead> reads,
                        ParsedPiece& parsed);

ImageHash hash_in_cell(std::string_view hashed_cell);
struct ImageProblem {
  /// Empty if only its row tells the image.
  std::string name;
  /// Such as "is cut off".
  std::string problem;
};
/// For a bad image.
ImageProblem problem_in_cell(std::string_view hashed_cell);

}  // namespace cleave::core
