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

  const std::size_t stride = std::size_t{4} * frame.width;
  Array<std::uint8_t> pixels(stride * frame.height);
  WebPDecoderConfig config{};
  WebPInitDecoderConfig(&config);
  config.options.no_fancy_upsampling = 1;
  config.output.colorspace = MODE_RGBA;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {pixels.data(), static_cast<int>(stride), pixels.size()};
  const VP8StatusCode status = WebPDecode(frame.fragment.bytes, frame.fragment.size, &config);
  if (status != VP8_STATUS_OK) fail_with(status);
  if (config.output.width != frame.width || config.output.height != frame.height) fail_with(VP8_STATUS_BITSTREAM_ERROR);
  for (std::size_t row = 0; row < pixels.size(); row += stride) thumbnail.add_rgba(&pixels[row]);
  return thumbnail.levels(orientation_of(file.get()));
}

}  // namespace cleave::core
