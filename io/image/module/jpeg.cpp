// libjpeg asks that its error handler not return. An exception passes through its frames, which hold nothing to free.

#include <cstdio>
// jpeglib.h needs FILE, and jerror.h needs jpeglib.h.
#include <jpeglib.h>
//
#include <jerror.h>

#include <array>

#include "base/text.h"
#include "io/image/module/decoders.h"

namespace cleave::core {
namespace {

/// Fewer pixels than this on a side would change the frequencies that are hashed.
constexpr std::uint32_t least_decoded_side = 40;
/// Each scan of a progressive file, however short, costs a pass over the whole image.
constexpr int most_scans = 500;

class JpegDecoder {
 public:
  JpegDecoder() {
    state_.err = jpeg_std_error(&errors_);
    errors_.error_exit = &on_error;
    errors_.emit_message = &on_message;
    jpeg_create_decompress(&state_);
    state_.client_data = this;
    progress_.progress_monitor = &on_progress;
    state_.progress = &progress_;
  }
  ~JpegDecoder() { jpeg_destroy_decompress(&state_); }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;

  Thumbnail::Levels decode(std::string_view bytes) {
    jpeg_mem_src(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&state_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&state_, TRUE);
    // At an eighth of the size a block is its first coefficient, and in grey the colours are not transformed at all.
    std::uint32_t step = 8;
    while (step > 1 && std::min(state_.image_width, state_.image_height) / step < least_decoded_side) step /= 2;
    Thumbnail thumbnail(state_.image_width, state_.image_height, step);
    const bool has_ink = state_.jpeg_color_space == JCS_CMYK || state_.jpeg_color_space == JCS_YCCK;
    state_.out_color_space = has_ink ? JCS_CMYK : JCS_GRAYSCALE;
    state_.scale_num = 1;
    state_.scale_denom = step;
    // Only this transform gives the same pixels with every set of vector instructions.
    state_.dct_method = JDCT_ISLOW;
    state_.do_block_smoothing = FALSE;
    jpeg_start_decompress(&state_);
    // A lossless JPEG is not scaled.
    if (state_.output_width == state_.image_width && step > 1)
      thumbnail = Thumbnail(state_.image_width, state_.image_height);

    Array<std::uint8_t> row(std::size_t{state_.output_width} * state_.output_components);
    for (JSAMPROW target = row.data(); state_.output_scanline < state_.output_height;) {
      jpeg_read_scanlines(&state_, &target, 1);
      has_ink ? thumbnail.add_cmyk(target, state_.saw_Adobe_marker != 0) : thumbnail.add_grey(target);
    }
    return thumbnail.levels(orientation());
  }

 private:
  static JpegDecoder& of(j_common_ptr state) { return *static_cast<JpegDecoder*>(state->client_data); }

  [[noreturn]] static void on_error(j_common_ptr state) {
    if (state->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (state->client_data != nullptr && of(state).has_ended_) fail("is cut off");
    std::array<char, JMSG_LENGTH_MAX> message{};
    state->err->format_message(state, message.data());
    fail("cannot be decoded as JPEG: ", printable(message.data()));
  }

  /// The library makes up what a short file lacks. A file that lacks only its last marker is whole enough, and other
  /// warnings are about flaws that every viewer passes over.
  static void on_message(j_common_ptr state, int level) {
    if (level >= 0) return;
    JpegDecoder& decoder = of(state);
    decoder.has_ended_ |= state->err->msg_code == JWRN_JPEG_EOF;
    if (decoder.has_ended_ && (state->err->msg_code != JWRN_JPEG_EOF || decoder.state_.progressive_mode != 0))
      fail("is cut off");
  }

  static void on_progress(j_common_ptr state) {
    if (of(state).state_.input_scan_number > most_scans) fail("has more scans than the limit of ", most_scans);
  }

  int orientation() const {
    for (jpeg_saved_marker_ptr marker = state_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (data.starts_with(exif_prefix)) return exif_orientation(data);
    }
    return 1;
  }

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  /// The library has asked for bytes past the end.
  bool has_ended_ = false;
};

}  // namespace

Thumbnail::Levels decode_jpeg(std::string_view bytes) { return JpegDecoder().decode(bytes); }

}  // namespace cleave::core
