#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace cleave::core {

/// What completes an option's value.
enum class Takes : std::uint8_t { nothing, text, texts, columns, path, paths };

struct OptionInfo {
  /// Verbs take options by whole groups, or one by one.
  std::string_view group;
  std::string_view name;
  Takes takes;
  std::string_view placeholder;
  std::string_view help;
  char letter = 0;

  bool repeats() const { return takes == Takes::texts || takes == Takes::columns; }
};

std::span<const OptionInfo> all_options();

/// Each of them sends to each other in every round.
inline constexpr std::uint64_t most_shards = 1024;

}  // namespace cleave::core
