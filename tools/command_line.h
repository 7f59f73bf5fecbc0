#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/arguments.h"
#include "api/options.h"

namespace cleave::tools {

/// What one command accepts.
struct Syntax {
  /// Such as "cleave split INPUT...".
  std::string usage;
  std::string summary;
  std::vector<core::OptionInfo> options;
};

/// Throws usage errors. Gives nothing after it has printed the help that was asked for.
std::optional<core::Arguments> parse_words(const Syntax& syntax, std::span<const std::string> words);

}  // namespace cleave::tools
