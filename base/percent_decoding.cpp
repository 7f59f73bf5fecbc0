#include "base/percent_decoding.h"

#include <charconv>

namespace cleave::core {

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned byte = 0;
    const bool escape = text[at] == '%' && at + 2 < text.size() &&
                        std::from_chars(&text[at + 1], &text[at + 1] + 2, byte, 16).ptr == &text[at + 1] + 2;
    bytes += escape ? static_cast<char>(byte) : text[at];
    at += escape ? 2 : 0;
  }
  return bytes;
}

}  // namespace cleave::core
