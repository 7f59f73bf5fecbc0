#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/array.h"
#include "base/file.h"
#include "base/hash.h"

namespace cleave::core {

/// Where bytes go while they are written.
struct Destination {
  /// A new file, a device or pipe that exists, or "-".
  std::string path;
  /// What the user will know it as.
  std::string name;

  void serialize(auto& archive) { archive(path, name); }
};

struct Written {
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;

  void serialize(auto& archive) { archive(bytes, checksum); }
};

/// A file that is written from start to end. Belongs to one thread at a time.
class OutputFile {
 public:
  /// `peers` is how many are written at once. Among many it buffers less, and holds no descriptor between writes.
  OutputFile(Destination destination, std::size_t peers);

  void write(std::string_view bytes);
  Written finish();

 private:
  void write_through(std::string_view bytes);

  Destination destination_;
  std::size_t buffer_size_;
  bool stays_open_;
  File file_;
  Array<char> buffer_;
  std::optional<Checksum> checksum_;
  std::uint64_t bytes_ = 0;
};

}  // namespace cleave::core
