#include "io/filter/like.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"

namespace cleave::core {
namespace {

/// UTF-8 never has this byte, so no pattern does.
constexpr char wildcard = '\xFF';

constexpr std::size_t words_for(std::size_t bits) { return (bits + 63) / 64; }

void skip_continuations(std::string_view& text) {
  while (!text.empty() && is_continuation(text.front())) text.remove_prefix(1);
}

}  // namespace

std::optional<std::string> LikePattern::problem_of(std::string_view pattern, std::string_view escape) {
  if (pattern.size() > longest) return cat("a pattern may have at most ", count_of(longest, "byte"));
  for (std::size_t at = 0; at < pattern.size() && !escape.empty(); ++at) {
    if (pattern[at] != escape[0]) continue;
    if (++at == pattern.size()) return "the pattern ends in its escape";
  }
  return std::nullopt;
}

LikePattern::LikePattern(std::string_view pattern, std::string_view escape) : segments_(1) {
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (!escape.empty() && pattern[at] == escape[0]) {
      segments_.back().bytes += pattern[++at];
    } else if (pattern[at] == '%') {
      segments_.emplace_back();
    } else {
      segments_.back().bytes += pattern[at] == '_' ? wildcard : pattern[at];
    }
  }
  for (auto& [bytes, places] : segments_) {
    if (bytes.find(wildcard) == std::string::npos) continue;
    const std::size_t words = words_for(bytes.size());
    places.resize(256 * words);
    for (std::size_t at = 0; at < bytes.size(); ++at)
      places[static_cast<unsigned char>(bytes[at]) * words + at / 64] |= std::uint64_t{1} << at % 64;
  }
}

// A segment has a fixed number of characters, so its first match leaves the most room for the segments after it.
bool LikePattern::matches(std::string_view text) const {
  if (!segments_.front().take_front(text)) return false;
  if (segments_.size() == 1) return text.empty();
  if (!segments_.back().take_back(text)) return false;
  return std::all_of(segments_.begin() + 1, segments_.end() - 1,
                     [&](const Segment& segment) { return segment.take_first_match(text); });
}

bool LikePattern::Segment::take_front(std::string_view& text) const {
  for (const char byte : bytes) {
    if (text.empty() || (byte != wildcard && byte != text.front())) return false;
    text.remove_prefix(1);
    if (byte == wildcard) skip_continuations(text);
  }
  return true;
}

bool LikePattern::Segment::take_back(std::string_view& text) const {
  for (std::size_t at = bytes.size(); at-- > 0; text.remove_suffix(1)) {
    while (bytes[at] == wildcard && text.size() > 1 && is_continuation(text.back())) text.remove_suffix(1);
    if (text.empty() || (bytes[at] != wildcard && bytes[at] != text.back())) return false;
  }
  return true;
}

bool LikePattern::Segment::take_first_match(std::string_view& text) const {
  if (bytes.empty()) return true;
  if (places.empty()) {
    // Unlike string_view::find, memmem is linear in the worst case.
    const auto* found = static_cast<const char*>(memmem(text.data(), text.size(), bytes.data(), bytes.size()));
    if (found != nullptr) text.remove_prefix(found - text.data() + bytes.size());
    return found != nullptr;
  }
  // Shift-And: bit i says that the text so far ends in the first i + 1 bytes of the segment.
  const std::size_t words = words_for(bytes.size());
  const std::uint64_t* wildcards = &places[static_cast<unsigned char>(wildcard) * words];
  std::array<std::uint64_t, words_for(longest)> matched{};
  while (!text.empty()) {
    const std::uint64_t* equals = &places[static_cast<unsigned char>(text.front()) * words];
    const bool continues = is_continuation(text.front());
    text.remove_prefix(1);
    std::uint64_t carry = 1;
    for (std::size_t word = 0; word < words; ++word) {
      const std::uint64_t before = matched[word];
      const std::uint64_t moved = before << 1 | carry;
      carry = before >> 63;
      // A `_` is entered by a character's first byte, and stays matched through its other bytes.
      matched[word] = (moved & equals[word]) | ((continues ? before : moved) & wildcards[word]);
    }
    if ((matched[words - 1] >> (bytes.size() - 1) % 64 & 1) == 0) continue;
    skip_continuations(text);
    return true;
  }
  return false;
}

}  // namespace cleave::core
