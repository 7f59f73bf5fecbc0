#include "io/input/stream.h"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.h"

namespace cleave::core {
namespace {

class FileStream final : public Stream {
 public:
  FileStream(const Work& work, const Input& input) : bytes_(work, input) {}

  std::size_t read(std::span<char> into) override {
    into = into.first(std::min<std::uint64_t>(into.size(), bytes_.size() - offset_));
    bytes_.read(offset_, into);
    offset_ += into.size();
    return into.size();
  }

 private:
  InputBytes bytes_;
  std::uint64_t offset_ = 0;
};

class PipeStream final : public Stream {
 public:
  // O_NONBLOCK keeps open() from waiting for the writer of a named pipe.
  PipeStream(const Work& work, const Input& input)
      : work_(work),
        file_(input.path == "-" ? File::duplicate(STDIN_FILENO, input.name)
                                : File(input.path, O_RDONLY | O_NONBLOCK, input.name)) {}

  std::size_t read(std::span<char> into) override {
    constexpr int patience_ms = 50;
    pollfd readable{file_.descriptor(), POLLIN, 0};
    work_.throw_if_cancelled();
    while (poll(&readable, 1, patience_ms) <= 0) work_.throw_if_cancelled();
    return file_.read_some(into);
  }

 private:
  const Work& work_;
  File file_;
};

class DownloadStream final : public Stream {
 public:
  explicit DownloadStream(const Input& input)
      : file_(file_system_of(input.path).open_listed(input.path, input.name, input.stamp)) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = file_->read_at(offset_, into);
    offset_ += count;
    return count;
  }

 private:
  std::unique_ptr<FileReader> file_;
  std::uint64_t offset_ = 0;
};

using Converter = std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)>;

Converter open_converter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    fail_usage("there is no encoding ", quote(encoding), "; common ones are utf-8, utf-16, windows-1252 and latin1");
  }
  return {converter, iconv_close};
}

class Transcoder final : public Stream {
 public:
  Transcoder(std::unique_ptr<Stream> source, const std::string& encoding, std::string name)
      : source_(std::move(source)), converter_(open_converter(encoding)), encoding_(encoding), name_(std::move(name)) {}

  std::size_t read(std::span<char> into) override {
    while (handed_ == converted_.size()) {
      if (!convert_more()) return 0;
    }
    const std::size_t count = std::min(into.size(), converted_.size() - handed_);
    std::copy_n(converted_.data() + handed_, count, into.data());
    handed_ += count;
    return count;
  }

 private:
  bool convert_more() {
    constexpr std::size_t stride = 65536;
    constexpr std::size_t most_growth = 16;
    const std::size_t fresh = source_->read({raw_.extend(stride), stride});
    raw_.resize(raw_.size() - stride + fresh);
    converted_.resize(raw_.size() * most_growth);
    char* from = raw_.data();
    char* to = converted_.data();
    std::size_t left = raw_.size();
    std::size_t room = converted_.size();
    const bool invalid = iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX && errno != EINVAL;
    offset_ += raw_.size() - left;
    if (invalid || (fresh == 0 && left > 0)) {
      fail(printable(name_), " is not in ", printable(encoding_), " at byte ", offset_, "; check ", option("encoding"));
    }
    std::memmove(raw_.data(), from, left);
    raw_.resize(left);
    converted_.resize(converted_.size() - room);
    handed_ = 0;
    return fresh > 0;
  }

  std::unique_ptr<Stream> source_;
  Converter converter_;
  std::string encoding_;
  std::string name_;
  Array<char> raw_;
  Array<char> converted_;
  std::size_t handed_ = 0;
  std::uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<Stream> open_stream(const Work& work, const Input& input) {
  if (input.is_stream && !file_system_of(input.path).is_local()) return std::make_unique<DownloadStream>(input);
  if (input.is_stream) return std::make_unique<PipeStream>(work, input);
  return std::make_unique<FileStream>(work, input);
}

std::unique_ptr<Stream> transcode(std::unique_ptr<Stream> stream, const std::string& encoding,
                                  const std::string& name) {
  return std::make_unique<Transcoder>(std::move(stream), encoding, name);
}

void check_encoding(const std::string& encoding) { open_converter(encoding); }

}  // namespace cleave::core
