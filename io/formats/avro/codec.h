#pragma once

// The compression of blocks. All functions are thread-safe.

#include "io/input/stream.h"

namespace cleave::core::avro {

enum class Codec : std::uint8_t { null, deflate, snappy, zstandard, bzip2, xz };

/// Throws Damage for one that cleave lacks.
Codec codec_named(std::string_view name);

/// The records of a compressed block, whose bytes must outlive the stream. It throws Damage, also once it has given far
/// more bytes than real data unpacks to.
std::unique_ptr<Stream> unpack_block(Codec codec, std::string_view packed);
Buffer pack_block(Codec codec, std::string_view records);

/// Deflate by ISA-L, and Snappy.
class CodecModule {
 public:
  virtual std::unique_ptr<Stream> unpack(Codec codec, std::string_view packed) const = 0;
  virtual Buffer pack(Codec codec, std::string_view records) const = 0;

 protected:
  ~CodecModule() = default;
};

}  // namespace cleave::core::avro
