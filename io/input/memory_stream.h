#pragma once

#include "io/input/stream.h"

namespace cleave::core {

/// The bytes must outlive it.
class MemoryStream final : public Stream {
 public:
  explicit MemoryStream(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = rest_.copy(into.data(), into.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

}  // namespace cleave::core
