#pragma once

#include "tools/command.h"

namespace cleave::tools {

struct Completions {
  /// The part of the word that stands before the cursor. Every candidate starts with it.
  std::string typed;
  std::vector<std::string> candidates;
};

/// Commands, options, frames, columns or paths, by where the text before the cursor ends. Never throws.
Completions complete(Session& session, std::string_view before_cursor);

}  // namespace cleave::tools
