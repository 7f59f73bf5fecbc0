#include "io/image/image_module.h"

#include "io/image/module/decoders.h"

namespace cleave::core {
namespace {

class Decoders final : public ImageModule {
 public:
  Thumbnail::Levels read_jpeg(std::string_view bytes) const override { return decode_jpeg(bytes); }
  Thumbnail::Levels read_png(std::string_view bytes) const override { return decode_png(bytes); }
  Thumbnail::Levels read_webp(std::string_view bytes) const override { return decode_webp(bytes); }
};

}  // namespace
}  // namespace cleave::core

extern "C" const void* cleave_module() {
  static const cleave::core::Decoders decoders;
  return static_cast<const cleave::core::ImageModule*>(&decoders);
}
