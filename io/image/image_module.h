#pragma once

#include <string_view>

#include "io/image/thumbnail.h"

namespace cleave::core {

/// Decodes by libjpeg-turbo, libpng and libwebp. Thread-safe. A failure throws an Error that is worded to follow the
/// image's name, such as "is cut off".
class ImageModule {
 public:
  /// Throws if the build has no such module.
  static const ImageModule& get();

  /// The thumbnails are upright. Of an animation they show the first frame.
  virtual Thumbnail::Levels read_jpeg(std::string_view bytes) const = 0;
  virtual Thumbnail::Levels read_png(std::string_view bytes) const = 0;
  virtual Thumbnail::Levels read_webp(std::string_view bytes) const = 0;

 protected:
  ~ImageModule() = default;
};

}  // namespace cleave::core
