#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <snappy.h>

#include "base/text.h"
#include "io/formats/avro/binary.h"
#include "io/formats/avro/codec.h"

namespace cleave::core::avro {
namespace {

/// ISA-L takes its input as bytes that it may change, but leaves them alone.
std::uint8_t* as_bytes(const char* data) { return reinterpret_cast<std::uint8_t*>(const_cast<char*>(data)); }

/// Bytes after the end of the data are ignored: Python's writers leave a part of zlib's checksum there.
class Inflater final : public Stream {
 public:
  explicit Inflater(std::string_view packed) {
    isal_inflate_init(&state_);
    state_.next_in = as_bytes(packed.data());
    state_.avail_in = packed.size();
  }

  std::size_t read(std::span<char> into) override {
    if (state_.block_state == ISAL_BLOCK_FINISH) return 0;
    const auto room = static_cast<std::uint32_t>(std::min<std::size_t>(into.size(), INT32_MAX));
    state_.next_out = as_bytes(into.data());
    state_.avail_out = room;
    if (isal_inflate(&state_) < 0) throw Damage{"its deflate data is damaged"};
    if (state_.avail_out == room && state_.block_state != ISAL_BLOCK_FINISH)
      throw Damage{"its deflate data is cut off"};
    return room - state_.avail_out;
  }

 private:
  inflate_state state_;
};

Buffer deflate(std::string_view records) {
  thread_local std::vector<std::uint8_t> workspace(ISAL_DEF_LVL2_DEFAULT);
  Array<char> packed(records.size() + records.size() / 16 + 1024);
  const auto state = std::make_unique_for_overwrite<isal_zstream>();
  isal_deflate_stateless_init(state.get());
  state->level = 2;
  state->level_buf = workspace.data();
  state->level_buf_size = workspace.size();
  state->end_of_stream = 1;
  state->next_in = as_bytes(records.data());
  state->avail_in = records.size();
  state->next_out = as_bytes(packed.data());
  state->avail_out = packed.size();
  if (const int status = isal_deflate_stateless(state.get()); status != COMP_OK)
    fail("cannot compress: ISA-L's error ", status);
  packed.resize(state->total_out);
  return Buffer(std::move(packed));
}

constexpr std::size_t checksum_size = 4;

/// The CRC-32 that follows a Snappy block, which is big-endian.
std::uint32_t stored_checksum(std::string_view records) {
  return __builtin_bswap32(crc32_gzip_refl(0, as_bytes(records.data()), records.size()));
}

/// Snappy unpacks only whole blocks.
class SnappyUnpacker final : public Stream {
 public:
  explicit SnappyUnpacker(std::string_view block) : packed_(block.substr(0, block.size() - checksum_size)) {
    // No element of the format stands for more than 22 times its bytes.
    if (block.size() < checksum_size || !snappy::GetUncompressedLength(packed_.data(), packed_.size(), &left_) ||
        left_ > 22 * packed_.size())
      fail_damaged();
  }

  std::size_t read(std::span<char> into) override {
    if (!std::exchange(is_unpacked_, true)) {
      if (left_ <= into.size()) {
        unpack_to(into.data());
        return std::exchange(left_, 0);
      }
      unpack_to(whole_.extend(left_));
    }
    const std::size_t count = std::min(left_, into.size());
    std::copy_n(whole_.end() - left_, count, into.data());
    left_ -= count;
    return count;
  }

 private:
  [[noreturn]] static void fail_damaged() { throw Damage{"its snappy data is damaged"}; }

  void unpack_to(char* out) const {
    if (!snappy::RawUncompress(packed_.data(), packed_.size(), out)) fail_damaged();
    if (stored_checksum({out, left_}) != load_unaligned<std::uint32_t>(packed_.data() + packed_.size()))
      throw Damage{"its checksum does not match its records"};
  }

  std::string_view packed_;
  std::size_t left_ = 0;
  bool is_unpacked_ = false;
  Array<char> whole_;
};

Buffer snappy_block(std::string_view records) {
  Array<char> packed(snappy::MaxCompressedLength(records.size()) + checksum_size);
  std::size_t size = 0;
  snappy::RawCompress(records.data(), records.size(), packed.data(), &size);
  packed.resize(size);
  const std::uint32_t checksum = stored_checksum(records);
  std::memcpy(packed.extend(checksum_size), &checksum, checksum_size);
  return Buffer(std::move(packed));
}

class Module final : public CodecModule {
 public:
  std::unique_ptr<Stream> unpack(Codec codec, std::string_view packed) const override {
    if (codec == Codec::deflate) return std::make_unique<Inflater>(packed);
    return std::make_unique<SnappyUnpacker>(packed);
  }

  Buffer pack(Codec codec, std::string_view records) const override {
    return codec == Codec::deflate ? deflate(records) : snappy_block(records);
  }
};

}  // namespace

extern "C" const void* cleave_module() {
  static const Module module;
  return static_cast<const CodecModule*>(&module);
}

}  // namespace cleave::core::avro
