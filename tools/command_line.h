#pragma once

#include <optional>

#include "base/options.h"

namespace cleave::tools {

/// The words of a command, told apart but not yet understood.
struct Arguments {
  std::vector<std::string> operands{};
  std::vector<Option> options{};
};

/// Throws usage errors. Gives nothing after it has printed the help that was asked for, in which `program` is such as
/// "cleave split".
std::optional<Arguments> parse_words(const core::OptionSet& options, std::span<const std::string> words,
                                     std::string_view program, std::string_view summary);

/// Whether the word is this option, and so the next word its value.
bool awaits_value(const core::DeclaredOption& option, std::string_view word);

}  // namespace cleave::tools
