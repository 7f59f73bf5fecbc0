#pragma once

#include "io/file_system.h"
#include "io/http/http.h"

namespace cleave::core {

/// Reads one version of a file with a request for each range. A body that is cut short is resumed where it ended, and
/// any sign of another version is an error. Thread-safe.
class RangeReader : public FileReader {
 public:
  RangeReader(std::string name, FileStamp stamp, unsigned attempts)
      : name_(std::move(name)), stamp_(std::move(stamp)), attempts_(attempts) {}

  std::size_t read_at(std::uint64_t offset, std::span<char> into) const final;
  FileStamp stamp() const final { return stamp_; }

 protected:
  /// Sends one GET with this header, and returns a response that is a success and is of the stamp's version.
  virtual std::unique_ptr<HttpResponse> request(const std::string& range_header) const = 0;
  [[noreturn]] void fail_changed() const;

 private:
  std::string name_;
  FileStamp stamp_;
  unsigned attempts_;
};

/// What a response says that its body is.
struct ContentRange {
  /// Nothing unless the response has a well-formed range and the file's size.
  static std::optional<ContentRange> of(const HttpResponse& response);

  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t file_size = 0;
};

}  // namespace cleave::core
