#pragma once

#include "io/formats/arrow/pages/page_header.h"
#include "io/input/stream.h"

namespace cleave::core {

/// Goes through the pages of a leaf, and inflates them. A giant page is inflated as it is read. Failures name the file.
/// Belongs to one thread at a time.
class PageReader {
 public:
  PageReader(std::string codec, std::uint64_t start) : codec_(std::move(codec)), next_header_(start) {}
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;

  /// The other calls read from this, until it is called again.
  void use(const InputBytes& bytes) { bytes_ = &bytes; }
  /// The page's body is not read unless open() is called.
  const PageHeader& next_page();
  /// Where the current header is.
  std::uint64_t offset() const { return next_header_ - header_.stored_bytes - header_.size; }
  void open();
  /// Checks the rest of the page, and frees it.
  void close();

  /// Of the inflated body.
  std::size_t left() const { return window_.size() + unread_; }
  /// At least `count` of the next bytes, in padded memory. Valid until the next call.
  std::string_view peek(std::size_t count) { return window_.size() >= count ? window_ : refill(count); }
  void skip(std::size_t count) { window_.remove_prefix(count); }
  std::string_view take(std::size_t count);
  void append(std::size_t count, Array<char>& out);

  [[noreturn]] void fail_damaged(std::string_view why) const;

 private:
  class StoredBytes;

  std::string_view refill(std::size_t count);
  void fill(std::span<char> into);
  void check(std::uint32_t checksum) const;

  const InputBytes* bytes_ = nullptr;
  std::string codec_;
  std::uint64_t next_header_;
  PageHeader header_;
  /// Bytes of the file from `ahead_from_`, which spare small pages a read each.
  Array<char> ahead_;
  std::uint64_t ahead_from_ = 0;
  Array<char> body_;
  std::string_view window_;
  /// Only for a giant page: what gives its `unread_` bytes.
  std::unique_ptr<Stream> inflating_;
  std::size_t unread_ = 0;
};

}  // namespace cleave::core
