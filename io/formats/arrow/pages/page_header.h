#pragma once

#include <optional>

#include "io/formats/arrow/pages/leaf.h"

namespace cleave::core {

struct PageHeader {
  /// Nothing if the bytes end before the header does, or are none. No number of the result is negative.
  static std::optional<PageHeader> parse(std::string_view bytes);

  /// Of the header itself.
  std::uint32_t size = 0;
  PageType type = PageType::data;
  std::uint32_t plain_bytes = 0;
  std::uint32_t stored_bytes = 0;
  std::optional<std::uint32_t> checksum{};
  std::uint32_t entries = 0;
  PageEncoding encoding = PageEncoding::plain;
  PageEncoding repetition_encoding = PageEncoding::runs;
  PageEncoding definition_encoding = PageEncoding::runs;
  /// In version 2, the levels are never compressed, and the values need not be.
  std::uint32_t repetition_bytes = 0;
  std::uint32_t definition_bytes = 0;
  bool is_compressed = true;
};

}  // namespace cleave::core
