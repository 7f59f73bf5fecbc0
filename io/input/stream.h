#pragma once

#include "io/input/input.h"

namespace cleave::core {

/// Bytes that can only be read in order. Failures name the input. Belongs to one thread.
class Stream {
 public:
  virtual ~Stream() = default;
  /// Returns how many bytes it put in `into`, and 0 only at the end.
  virtual std::size_t read(std::span<char> into) = 0;

  /// Like read(), but stops short only at the end.
  std::size_t fill(std::span<char> into) {
    std::size_t done = 0;
    for (std::size_t count = 1; count > 0 && done < into.size(); done += count) count = read(into.subspan(done));
    return done;
  }
};

/// While it waits for a pipe, it notices that the job was cancelled.
std::unique_ptr<Stream> open_stream(const Work& work, const Input& input);
/// Reads `source` on a thread of its own, a few blocks ahead, and so must be destroyed before the job's Work.
/// Instead of waiting for a block, the reader calls `meanwhile`, until that returns false.
std::unique_ptr<Stream> read_in_background(std::unique_ptr<Stream> source, std::function<bool()> meanwhile);
/// Converts to UTF-8.
std::unique_ptr<Stream> transcode(std::unique_ptr<Stream> stream, const std::string& encoding, const std::string& name);
/// Throws a usage error unless transcode() knows the encoding.
void check_encoding(const std::string& encoding);

}  // namespace cleave::core
