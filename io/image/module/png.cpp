// libpng asks that its error handler not return. An exception passes through its frames, which hold nothing to free.

#include <png.h>

#include <bit>

#include "base/text.h"
#include "io/image/module/decoders.h"

namespace cleave::core {
namespace {

class PngDecoder {
 public:
  explicit PngDecoder(std::string_view bytes)
      : rest_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, &on_error, [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {}
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;

  Thumbnail::Levels decode() {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, &on_read);
    // The thumbnail has the limit, and the better message.
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Texts and colour profiles would be inflated for nothing.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT, reinterpret_cast<png_const_bytep>("eXIf"), 1);
    png_read_info(png_, info_);
    const std::size_t height = png_get_image_height(png_, info_);
    Thumbnail thumbnail(png_get_image_width(png_, info_), height);
    if (decode_as_photo(thumbnail)) return thumbnail.levels(orientation());
    choose_pixels();
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);

    // Every pass of an interlaced image adds to rows all over it.
    const std::size_t row_bytes = png_get_rowbytes(png_, info_);
    const std::size_t stride = passes > 1 ? row_bytes : 0;
    Array<std::uint8_t> pixels(row_bytes + stride * (height - 1));
    for (int pass = 1; pass <= passes; ++pass) {
      for (std::size_t y = 0; y < height; ++y) {
        png_read_row(png_, &pixels[y * stride], nullptr);
        if (pass == passes) add_row(&pixels[y * stride], thumbnail);
      }
    }
    // EXIF data may follow the pixels.
    if (rest_.find("eXIf") != std::string_view::npos) png_read_end(png_, info_);
    return thumbnail.levels(orientation());
  }

 private:
  [[noreturn]] static void on_error(png_structp /*png*/, png_const_charp message) {
    fail("cannot be decoded as PNG: ", printable(message));
  }

  static void on_read(png_structp png, png_bytep into, std::size_t count) {
    std::string_view& rest = static_cast<PngDecoder*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) fail("is cut off");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(into), count));
  }

  bool decode_as_photo(Thumbnail& thumbnail) const {
    const std::size_t channels = png_get_channels(png_, info_);
    if (channels < 3 || png_get_bit_depth(png_, info_) != 8 || png_get_valid(png_, info_, PNG_INFO_tRNS) != 0 ||
        png_get_interlace_type(png_, info_) != PNG_INTERLACE_NONE)
      return false;
    // The library has stopped after the length and the name of the first IDAT chunk.
    const std::string_view chunks(rest_.data() - 8, rest_.size() + 8);
    return decode_png_photo(chunks, png_get_image_width(png_, info_), png_get_image_height(png_, info_), channels,
                            thumbnail);
  }

  /// Plain grey of 8 bits, or else RGBA of 8 or 16.
  void choose_pixels() {
    png_set_expand(png_);
    const bool is_deep = png_get_bit_depth(png_, info_) == 16;
    if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_GRAY && !is_deep &&
        png_get_valid(png_, info_, PNG_INFO_tRNS) == 0)
      return;
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 0xFFFF, PNG_FILLER_AFTER);
    if (is_deep && std::endian::native == std::endian::little) png_set_swap(png_);
  }

  void add_row(const std::uint8_t* row, Thumbnail& thumbnail) const {
    if (png_get_channels(png_, info_) == 1) {
      thumbnail.add_grey(row);
    } else if (png_get_bit_depth(png_, info_) == 16) {
      thumbnail.add_rgba(reinterpret_cast<const std::uint16_t*>(row));
    } else {
      thumbnail.add_rgba(row);
    }
  }

  int orientation() const {
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(png_, info_, &size, &exif) == 0) return 1;
    return exif_orientation({reinterpret_cast<const char*>(exif), size});
  }

  std::string_view rest_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

Thumbnail::Levels decode_png(std::string_view bytes) { return PngDecoder(bytes).decode(); }

}  // namespace cleave::core
