#include "io/formats/avro/codec.h"

#include "base/machine.h"
#include "base/module.h"
#include "base/text.h"
#include "io/compress/compression.h"
#include "io/formats/avro/binary.h"
#include "io/formats/avro/limits.h"
#include "io/input/memory_stream.h"

namespace cleave::core::avro {
namespace {

constexpr std::string_view codec_names[] = {"null", "deflate", "snappy", "zstandard", "bzip2", "xz"};

const CodecModule& codec_module() {
  static const auto* const module = static_cast<const CodecModule*>(load_module("avro"));
  if (module == nullptr)
    fail("Avro's deflate and snappy need ", library_folder(),
         "/cleave/avro.so, which is missing; install cleave again");
  return *module;
}

/// For the codecs that also compress whole files.
Compression compression_of(Codec codec) {
  if (codec == Codec::zstandard) return Compression::zstd;
  if (codec == Codec::bzip2) return Compression::bzip2;
  return codec == Codec::xz ? Compression::xz : Compression::none;
}

/// Bounds what a block unpacks to, and turns the errors of decompress() into Damage.
class BlockStream final : public Stream {
 public:
  BlockStream(Codec codec, std::string_view packed)
      : packed_size_(packed.size()), limit_(std::max(unpacked_without_doubt, highest_ratio * packed.size())) {
    const Compression compression = compression_of(codec);
    if (compression == Compression::none) {
      source_ = codec_module().unpack(codec, packed);
      return;
    }
    if (compression != Compression::zstd) ArchiveModule::get();  // If it is missing, that is no damage.
    as_damage([&] { source_ = decompress(std::make_unique<MemoryStream>(packed), compression, "its content"); });
  }

  std::size_t read(std::span<char> into) override {
    std::size_t count = 0;
    as_damage([&] { count = source_->read(into); });
    given_ += count;
    if (given_ > limit_) {
      throw Damage{
          cat("its ", size_text(packed_size_), " unpack to more than ", size_text(limit_), ", which is the limit")};
    }
    return count;
  }

 private:
  static void as_damage(const auto& step) try { step(); } catch (const Error& error) {
    throw Damage{error.what()};
  }

  std::uint64_t packed_size_;
  std::uint64_t limit_;
  std::uint64_t given_ = 0;
  std::unique_ptr<Stream> source_;
};

}  // namespace

Codec codec_named(std::string_view name) {
  const auto* const found = std::ranges::find(codec_names, name);
  if (found == std::end(codec_names))
    throw Damage{
        cat("its codec is ", quote(name), ", but cleave has only null, deflate, snappy, zstandard, bzip2 and xz")};
  return static_cast<Codec>(found - std::begin(codec_names));
}

std::unique_ptr<Stream> unpack_block(Codec codec, std::string_view packed) {
  CLEAVE_ASSERT(codec != Codec::null && packed.size() <= largest_packed_block);
  return std::make_unique<BlockStream>(codec, packed);
}

Buffer pack_block(Codec codec, std::string_view records) {
  CLEAVE_ASSERT(codec != Codec::null);
  const Compression compression = compression_of(codec);
  return compression == Compression::none ? codec_module().pack(codec, records) : compress(compression, records);
}

}  // namespace cleave::core::avro
