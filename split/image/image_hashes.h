#pragma once

// The hashes of a column of images, as the driver holds them: 56 bytes for each row.

#include <optional>

#include "io/image/image_columns.h"
#include "split/keys/key_set.h"
#include "split/keys/keys.h"
#include "split/row_stream.h"
#include "split/text/similar_rows.h"

namespace cleave::core {

/// Those that make it throw, naming the first few, if there are bad images that the similarity does not allow.
struct ImageHashes {
  /// Nothing if the column holds no images.
  static std::optional<ImageHashes> of(Job& job, const KeyFrame& column, const Similarity& similarity);
  /// Likewise for the one column of a table beside the input, whose cells are hashed already.
  static std::optional<ImageHashes> of(Job& job, const ListedKeys& column, const Similarity& similarity);
  /// For a source of one column that is known to hold images. A table's are hashed as they are read.
  static ImageHashes of(Job& job, RowSource column, const Field& field, const Similarity& similarity);

  /// The job must outlive it.
  SimilarSearch into_search(Job& job, const Similarity& similarity) &&;

  std::string column;
  Array<ImageHash> hashes;
};

/// 1 for each of `images` that is similar to one of `others`, and 0 for the rest.
Array<std::uint32_t> mark_similar_images(Job& job, const ImageHashes& images, ImageHashes others,
                                         const Similarity& similarity);

/// Some keys, with the images hashed in those that ask for it. Files' were as they were read, but a frame's were not.
KeyFrame keys_with_hashed_images(Job& job, const Keys& keys, std::span<const KeyColumn> columns);
/// Likewise for the columns of a frame that the arguments name. Those that it lacks are passed over.
FrameInfo with_hashed_images(Job& job, const FrameInfo& frame, std::span<const std::string> arguments);

}  // namespace cleave::core
