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
  std::size_t fill(std::span<char> into);
};

/// While it waits for a pipe, it notices that the job was cancelled.
std::unique_ptr<Stream> open_stream(const Work& work, const Input& input);
/// Converts to UTF-8.
std::unique_ptr<Stream> transcode(std::unique_ptr<Stream> stream, const std::string& encoding, const std::string& name);
/// Throws a usage error unless transcode() knows the encoding.
void check_encoding(const std::string& encoding);

}  // namespace cleave::core
