#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

#include "base/text.h"
#include "io/image/module/decoders.h"

namespace cleave::core {
namespace {

[[noreturn]] void fail_with(VP8StatusCode status) {
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  fail(status == VP8_STATUS_NOT_ENOUGH_DATA ? "is cut off" : "cannot be decoded as WebP");
}

int orientation_of(const WebPDemuxer* file) {
  WebPChunkIterator chunk{};
  if (WebPDemuxGetChunk(file, "EXIF", 1, &chunk) == 0) return 1;
  return exif_orientation({reinterpret_cast<const char*>(chunk.chunk.bytes), chunk.chunk.size});
}

}  // namespace

// The library's iterators own nothing, and what they point to lies in `bytes`.
Thumbnail::Levels decode_webp(std::string_view bytes) {
  const WebPData data{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
  WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
  const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> file(WebPDemuxPartial(&data, &state), &WebPDemuxDelete);
  WebPIterator frame{};
  if (!file || WebPDemuxGetFrame(file.get(), 1, &frame) == 0 || frame.complete == 0)
    fail_with(state == WEBP_DEMUX_PARSE_ERROR ? VP8_STATUS_BITSTREAM_ERROR : VP8_STATUS_NOT_ENOUGH_DATA);
  Thumbnail thumbnail(frame.width, frame.height);

  WebPDecoderConfig config{};
  WebPInitDecoderConfig(&config);
  VP8StatusCode status = WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &config.input);
  if (status != VP8_STATUS_OK) fail_with(status);
  if (config.input.width != frame.width || config.input.height != frame.height) fail_with(VP8_STATUS_BITSTREAM_ERROR);
  // A lossy image stores its brightness as a plane of its own, and the edges of its blocks need no smoothing.
  constexpr int lossy = 1;
  const bool is_plane = config.input.format == lossy && frame.has_alpha == 0 && config.input.has_alpha == 0;
  config.output.colorspace = is_plane ? MODE_YUV : MODE_RGBA;
  config.options.bypass_filtering = 1;
  config.options.no_fancy_upsampling = 1;
  const std::unique_ptr<WebPDecBuffer, void (*)(WebPDecBuffer*)> pixels(&config.output, &WebPFreeDecBuffer);
  status = WebPDecode(frame.fragment.bytes, frame.fragment.size, &config);
  if (status != VP8_STATUS_OK) fail_with(status);
  for (std::ptrdiff_t y = 0; y < frame.height; ++y) {
    is_plane ? thumbnail.add_grey(pixels->u.YUVA.y + y * pixels->u.YUVA.y_stride)
             : thumbnail.add_rgba(pixels->u.RGBA.rgba + y * pixels->u.RGBA.stride);
  }
  return thumbnail.levels(orientation_of(file.get()));
}

}  // namespace cleave::core
