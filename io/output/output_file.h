#pragma once

#include <optional>

#include "base/array.h"
#include "base/hash.h"
#include "io/file_system.h"

namespace cleave::core {

/// A FileWriter with a buffer and a checksum. Belongs to one thread at a time.
class OutputFile {
 public:
  /// `peers` is how many files are written at once. With many, each buffers less and holds no descriptor between
  /// writes.
  OutputFile(Destination destination, std::size_t peers);

  void write(std::string_view bytes);
  Written finish();

 private:
  void write_through(std::string_view bytes);

  Destination destination_;
  std::size_t buffer_size_;
  bool stays_open_;
  std::unique_ptr<FileWriter> file_;
  Array<char> buffer_;
  std::optional<Checksum> checksum_;
  std::uint64_t bytes_ = 0;
};

}  // namespace cleave::core
