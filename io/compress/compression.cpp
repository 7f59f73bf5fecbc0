#include "io/compress/compression.h"

#include <isa-l/igzip_lib.h>
#include <zlib.h>
#include <zstd.h>

#include "base/machine.h"
#include "base/module.h"
#include "base/text.h"

namespace cleave::core {
namespace {

/// The loop that gzip and zstd share.
class Decoder : public Stream {
 public:
  Decoder(std::unique_ptr<Stream> source, std::string name) : source_(std::move(source)), name_(std::move(name)) {}
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  std::size_t read(std::span<char> into) final {
    while (true) {
      if (pending_.empty()) pending_ = {packed_.data(), source_->read(packed_)};
      const bool exhausted = pending_.empty();
      if (exhausted && between_members_) return 0;
      if (const std::size_t count = step(pending_, into, between_members_)) return count;
      if (exhausted && !between_members_)
        fail(printable(name_), " is cut off: it ends in the middle of its compressed data");
    }
  }

 protected:
  [[noreturn]] void fail_damaged(const char* reason) const { fail(printable(name_), " is damaged: ", reason); }

 private:
  /// Takes from the front of `from`, and returns how much it wrote.
  virtual std::size_t step(std::span<char>& from, std::span<char> into, bool& between_members) = 0;

  std::unique_ptr<Stream> source_;
  std::string name_;
  Array<char> packed_{std::size_t{128} << 10};
  std::span<char> pending_;
  bool between_members_ = false;
};

constexpr int gzip_window = 15 + 16;

class GzipDecoder final : public Decoder {
 public:
  using Decoder::Decoder;

 private:
  std::size_t step(std::span<char>& from, std::span<char> into, bool& between_members) override {
    // Tape and block devices pad a file with zeros.
    while (between_members && !from.empty() && from.front() == 0) from = from.subspan(1);
    if (between_members && from.empty()) return 0;
    between_members = false;
    if (!has_header_ && !take_header(from)) return 0;
    state_->next_in = reinterpret_cast<std::uint8_t*>(from.data());
    state_->avail_in = from.size();
    state_->next_out = reinterpret_cast<std::uint8_t*>(into.data());
    state_->avail_out = into.size();
    const int status = isal_inflate(state_.get());
    if (status != ISAL_DECOMP_OK)
      fail_damaged(status == ISAL_INCORRECT_CHECKSUM ? "incorrect data check" : "invalid deflate data");
    from = from.last(state_->avail_in);
    between_members = state_->block_state == ISAL_BLOCK_FINISH;
    has_header_ = !between_members;
    return into.size() - state_->avail_out;
  }

  /// ISA-L forgets a header that comes in two calls, so it gets all of it again until it is whole.
  bool take_header(std::span<char>& from) {
    constexpr std::size_t longest_header = std::size_t{1} << 20;
    std::span<char> all = from;
    if (!header_.empty()) all = header_.append(from.data(), from.size());
    if (std::string_view(all.data(), std::min<std::size_t>(all.size(), 2)) !=
        std::string_view("\x1F\x8B", std::min<std::size_t>(all.size(), 2)))
      fail_damaged("incorrect header check");
    isal_inflate_init(state_.get());
    isal_gzip_header header;
    isal_gzip_header_init(&header);
    state_->next_in = reinterpret_cast<std::uint8_t*>(all.data());
    state_->avail_in = all.size();
    const int status = isal_read_gzip_header(state_.get(), &header);
    if (status == ISAL_END_INPUT && all.size() < longest_header) {
      if (header_.empty()) header_.assign(from.data(), from.size());
      from = {};
      return false;
    }
    if (status != ISAL_DECOMP_OK) fail_damaged("incorrect header check");
    from = from.last(state_->avail_in);
    header_.clear();
    state_->crc_flag = ISAL_GZIP_NO_HDR_VER;
    return true;
  }

  std::unique_ptr<inflate_state> state_ = std::make_unique<inflate_state>();
  bool has_header_ = false;
  std::string header_;
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder(std::unique_ptr<Stream> source, std::string name) : Decoder(std::move(source), std::move(name)) {
    if (!state_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(state_.get(), ZSTD_d_windowLogMax, 31);  // Large corpora are packed with --long=31.
  }

 private:
  std::size_t step(std::span<char>& from, std::span<char> into, bool& between_members) override {
    ZSTD_inBuffer in{from.data(), from.size(), 0};
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    const std::size_t status = ZSTD_decompressStream(state_.get(), &out, &in);
    if (ZSTD_isError(status) != 0) fail_damaged(ZSTD_getErrorName(status));
    from = from.subspan(in.pos);
    between_members = status == 0;
    return out.pos;
  }

  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

Buffer gzip_member(std::string_view bytes) {
  z_stream state{};
  if (deflateInit2(&state, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  Array<char> packed(deflateBound(&state, bytes.size()));
  state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  state.avail_in = bytes.size();
  state.next_out = reinterpret_cast<Bytef*>(packed.data());
  state.avail_out = packed.size();
  const int status = deflate(&state, Z_FINISH);
  packed.resize(state.total_out);
  deflateEnd(&state);
  if (status != Z_STREAM_END) fail("cannot compress: ", zError(status));
  return Buffer(std::move(packed));
}

Buffer zstd_frame(std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> state(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!state) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(state.get(), ZSTD_c_checksumFlag, 1);
  Array<char> packed(ZSTD_compressBound(bytes.size()));
  const std::size_t size = ZSTD_compress2(state.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) fail("cannot compress: ", ZSTD_getErrorName(size));
  packed.resize(size);
  return Buffer(std::move(packed));
}

}  // namespace

const ArchiveModule& ArchiveModule::get() {
  static const auto* const module = static_cast<const ArchiveModule*>(load_module("archive"));
  if (module == nullptr)
    fail("bzip2, xz and zip need ", library_folder(), "/cleave/archive.so, which is missing; install cleave again");
  return *module;
}

std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> source, Compression compression, const std::string& name) {
  CLEAVE_ASSERT(compression != Compression::none && compression != Compression::zip);
  if (compression == Compression::gzip) return std::make_unique<GzipDecoder>(std::move(source), name);
  if (compression == Compression::zstd) return std::make_unique<ZstdDecoder>(std::move(source), name);
  return ArchiveModule::get().decompress(std::move(source), name);
}

Buffer compress(Compression compression, std::string_view bytes) {
  CLEAVE_ASSERT(compression != Compression::none && compression != Compression::zip);
  if (compression == Compression::gzip) return gzip_member(bytes);
  return compression == Compression::zstd ? zstd_frame(bytes) : ArchiveModule::get().compress(compression, bytes);
}

}  // namespace cleave::core
