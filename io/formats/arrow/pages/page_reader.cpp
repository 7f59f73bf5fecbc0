#include "io/formats/arrow/pages/page_reader.h"

#include "base/hash.h"
#include "base/text.h"
#include "io/compress/compression.h"
#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/pages/snappy_stream.h"

namespace cleave::core {
namespace {

constexpr std::size_t largest_whole_page = std::size_t{8} << 20;
constexpr std::size_t largest_header = std::size_t{16} << 20;
constexpr std::size_t read_ahead = 4000;

}  // namespace

/// The rest of the current page as the file has it.
class PageReader::StoredBytes final : public Stream {
 public:
  StoredBytes(const PageReader& page, std::uint64_t from) : page_(page), next_(from) {}

  std::size_t read(std::span<char> into) override {
    into = into.first(std::min<std::uint64_t>(into.size(), page_.next_header_ - next_));
    if (!into.empty()) page_.bytes_->read(std::exchange(next_, next_ + into.size()), into);
    return into.size();
  }

  std::uint32_t checksum() && {
    std::uint32_t sum = 0;
    Array<char> some(std::size_t{256} << 10);
    while (const std::size_t count = read(some)) sum = crc32_of({some.data(), count}, sum);
    return sum;
  }

 private:
  const PageReader& page_;
  std::uint64_t next_;
};

const PageHeader& PageReader::next_page() {
  if (next_header_ >= bytes_->size()) fail_damaged("a column lacks pages");
  for (std::size_t size = read_ahead;; size *= 8) {
    const bool is_ahead = next_header_ - ahead_from_ < ahead_.size();
    if (const auto header =
            is_ahead ? PageHeader::parse(view_of(ahead_).substr(next_header_ - ahead_from_)) : std::nullopt) {
      header_ = *header;
      break;
    }
    if (size > 8 * largest_header) fail_damaged("a page has no header");
    ahead_.clear();
    bytes_->append(ahead_from_ = next_header_, size, ahead_);
  }
  next_header_ += std::uint64_t{header_.size} + header_.stored_bytes;
  if (next_header_ > bytes_->size()) fail_damaged("a page ends past the file");
  return header_;
}

void PageReader::open() {
  const std::uint64_t start = next_header_ - header_.stored_bytes;
  const bool is_compressed = codec_ != "uncompressed" && header_.is_compressed;
  const std::size_t levels = std::size_t{header_.repetition_bytes} + header_.definition_bytes;
  const std::size_t size = is_compressed ? header_.plain_bytes : header_.stored_bytes;
  if (levels > std::min<std::size_t>(size, header_.stored_bytes)) fail_damaged("a page is shorter than its levels");
  body_.clear();
  if (size > largest_whole_page && (!is_compressed || codec_ == "snappy" || codec_ == "zstd" || codec_ == "gzip")) {
    // The page's end may never be wanted, so its checksum cannot wait for that.
    if (header_.checksum) check(StoredBytes(*this, start).checksum());
    bytes_->append(start, levels, body_);
    inflating_ = std::make_unique<StoredBytes>(*this, start + levels);
    if (is_compressed && codec_ == "snappy") {
      inflating_ = inflate_snappy(std::move(inflating_), [this](const char* why) { fail_damaged(why); });
    } else if (is_compressed) {
      inflating_ = decompress(std::move(inflating_), codec_ == "zstd" ? Compression::zstd : Compression::gzip,
                              bytes_->input().name);
    }
    unread_ = size - levels;
    window_ = view_of(body_);
    return;
  }
  if (next_header_ > ahead_from_ + ahead_.size()) {
    ahead_.clear();
    bytes_->append(ahead_from_ = start, header_.stored_bytes + read_ahead, ahead_);
  }
  window_ = view_of(ahead_).substr(start - ahead_from_, header_.stored_bytes);
  if (header_.checksum) check(crc32_of(window_));
  if (!is_compressed) return;
  body_.resize(size);
  window_.copy(body_.data(), levels);
  if (size > levels && !ArrowModule::get().inflate(codec_, window_.substr(levels), std::span(body_).subspan(levels)))
    fail_damaged(cat("a page is not ", codec_, " data of its stated size"));
  window_ = view_of(body_);
}

void PageReader::close() {
  while (unread_ > 0) skip(peek(window_.size() + 1).size());
  char more = 0;
  if (inflating_ && inflating_->read({&more, 1}) > 0) fail_damaged("a page is longer than it says");
  inflating_ = nullptr;
  window_ = {};
}

std::string_view PageReader::take(std::size_t count) {
  const std::string_view taken = peek(count).substr(0, count);
  skip(count);
  return taken;
}

void PageReader::append(std::size_t count, Array<char>& out) {
  if (count > left()) fail_damaged("a page is shorter than its values");
  const std::string_view some = take(std::min(count, window_.size()));
  out.append(some);
  if (count > some.size()) fill({out.extend(count - some.size()), count - some.size()});
}

void PageReader::fail_damaged(std::string_view why) const {
  fail(printable(bytes_->input().name), " cannot be read as Parquet, and may be damaged or cut off: ", why);
}

std::string_view PageReader::refill(std::size_t count) {
  if (count > left()) fail_damaged("a page is shorter than its values");
  const std::size_t kept = window_.size();
  if (kept > 0) std::memmove(body_.data(), window_.data(), kept);
  body_.resize(kept);
  const std::size_t more = std::min(unread_, std::max(count - kept, 8 * read_ahead));
  fill({body_.extend(more), more});
  return window_ = view_of(body_);
}

void PageReader::fill(std::span<char> into) {
  if (inflating_->fill(into) < into.size()) fail_damaged("a page is shorter than it says");
  unread_ -= into.size();
}

void PageReader::check(std::uint32_t checksum) const {
  if (header_.checksum && checksum != *header_.checksum) fail_damaged("a page fails its CRC checksum");
}

}  // namespace cleave::core
