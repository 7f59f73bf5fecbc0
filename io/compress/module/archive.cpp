#include <archive.h>
#include <archive_entry.h>

#include <clocale>

#include "base/text.h"
#include "io/compress/compression.h"

namespace cleave::core {
namespace {

/// libarchive reading from a stream or, where it must seek, from an input's bytes.
class Unpacker {
 public:
  Unpacker(std::unique_ptr<Stream> source, std::string name) : source_(std::move(source)), name_(std::move(name)) {
    archive_read_support_filter_bzip2(handle_.get());
    archive_read_support_filter_xz(handle_.get());
    archive_read_support_format_raw(handle_.get());
    archive_read_support_format_empty(handle_.get());
    check(archive_read_open(handle_.get(), this, nullptr, &fetch, nullptr));
    if (archive_filter_count(handle_.get()) < 2) fail(printable(name_), " is damaged or cut off");
  }

  explicit Unpacker(const InputBytes& zip) : bytes_(&zip), name_(zip.input().name) {
    archive_read_support_format_zip_seekable(handle_.get());
    archive_read_set_seek_callback(handle_.get(), &seek);
    check(archive_read_open(handle_.get(), this, nullptr, &fetch, nullptr));
  }

  /// Null at the end.
  archive_entry* next() {
    archive_entry* entry = nullptr;
    // Names of members are converted to the thread's locale.
    static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    auto* const before = uselocale(unicode);
    const int status = archive_read_next_header(handle_.get(), &entry);
    uselocale(before);
    return status == ARCHIVE_WARN || check(status) != ARCHIVE_EOF ? entry : nullptr;
  }

  std::size_t read(std::span<char> into) {
    const std::size_t count = check(archive_read_data(handle_.get(), into.data(), into.size()));
    // libarchive takes whatever does not start like a member for the end.
    if (count == 0 && source_ &&
        (std::cmp_less(archive_filter_bytes(handle_.get(), -1), offset_) || source_->read(into) > 0))
      fail(printable(name_), " is damaged or cut off: a member does not start as it should");
    return count;
  }

 private:
  la_ssize_t check(la_ssize_t status) {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= 0) return status;
    const char* reason = archive_error_string(handle_.get());
    fail(printable(name_), " is damaged or cut off", reason != nullptr ? cat(": ", reason) : "");
  }

  static la_ssize_t fetch(archive* /*handle*/, void* context, const void** data) noexcept {
    auto& self = *static_cast<Unpacker*>(context);
    try {
      constexpr std::size_t stride = std::size_t{128} << 10;
      self.buffer_.resize(self.source_ ? stride : 0);
      if (self.source_) self.buffer_.resize(self.source_->read(self.buffer_));
      if (!self.source_) self.bytes_->append(std::min(self.offset_, self.bytes_->size()), stride, self.buffer_);
      self.offset_ += self.buffer_.size();
      *data = self.buffer_.data();
      return std::ssize(self.buffer_);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t seek(archive* /*handle*/, void* context, la_int64_t offset, int from) noexcept {
    auto& self = *static_cast<Unpacker*>(context);
    self.offset_ = offset + (from == SEEK_SET ? 0 : from == SEEK_CUR ? self.offset_ : self.bytes_->size());
    return static_cast<la_int64_t>(self.offset_);
  }

  std::unique_ptr<Stream> source_;
  const InputBytes* bytes_ = nullptr;
  std::string name_;
  std::uint64_t offset_ = 0;
  Array<char> buffer_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

class MemberStream final : public Stream {
 public:
  explicit MemberStream(std::shared_ptr<Unpacker> unpacker) : unpacker_(std::move(unpacker)) {}
  std::size_t read(std::span<char> into) override { return unpacker_ ? unpacker_->read(into) : 0; }

 private:
  std::shared_ptr<Unpacker> unpacker_;
};

std::string name_of(archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  return name != nullptr ? name : "unnamed";
}

class Module final : public ArchiveModule {
 public:
  std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> source, const std::string& name) const override {
    auto unpacker = std::make_shared<Unpacker>(std::move(source), name);
    return std::make_unique<MemberStream>(unpacker->next() != nullptr ? unpacker : nullptr);
  }

  Buffer compress(Compression compression, std::string_view bytes) const override {
    Array<char> packed(bytes.size() + bytes.size() / 16 + 4096);
    std::size_t size = 0;
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    const std::unique_ptr<archive, int (*)(archive*)> handle(archive_write_new(), archive_write_free);
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive* const out = handle.get();
    const bool done =
        archive_write_add_filter(out, compression == Compression::xz ? ARCHIVE_FILTER_XZ : ARCHIVE_FILTER_BZIP2) ==
            ARCHIVE_OK &&
        // A member is no longer than this level's window, and higher ones take 100 MiB for each thread.
        (compression != Compression::xz || archive_write_set_options(out, "compression-level=3") == ARCHIVE_OK) &&
        archive_write_set_format_raw(out) == ARCHIVE_OK &&
        archive_write_set_bytes_in_last_block(out, 1) == ARCHIVE_OK &&
        archive_write_open_memory(out, packed.data(), packed.size(), &size) == ARCHIVE_OK &&
        archive_write_header(out, entry.get()) == ARCHIVE_OK &&
        archive_write_data(out, bytes.data(), bytes.size()) == std::ssize(bytes) &&
        archive_write_close(out) == ARCHIVE_OK;
    if (!done)
      fail("cannot compress: ", archive_error_string(out) != nullptr ? archive_error_string(out) : "libarchive failed");
    packed.resize(size);
    return Buffer(std::move(packed));
  }

  void for_each_member(const InputBytes& zip, const Visit& visit) const override {
    const auto unpacker = std::make_shared<Unpacker>(zip);
    while (archive_entry* entry = unpacker->next()) {
      if (archive_entry_filetype(entry) != AE_IFREG) continue;
      visit(name_of(entry), std::make_unique<MemberStream>(unpacker));
    }
  }

  std::vector<ZipMember> members_of(const InputBytes& zip) const override {
    std::vector<ZipMember> members;
    Unpacker unpacker(zip);
    while (archive_entry* entry = unpacker.next())
      members.push_back({name_of(entry), static_cast<std::uint64_t>(archive_entry_size(entry))});
    return members;
  }

  std::unique_ptr<Stream> open_member(const InputBytes& zip, const std::string& name) const override {
    const auto unpacker = std::make_shared<Unpacker>(zip);
    while (archive_entry* entry = unpacker->next()) {
      if (name_of(entry) == name) return std::make_unique<MemberStream>(unpacker);
    }
    fail_changed(zip.input());
  }
};

}  // namespace

extern "C" const void* cleave_module() {
  static const Module module;
  return static_cast<const ArchiveModule*>(&module);
}

}  // namespace cleave::core
