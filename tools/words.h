#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::tools {

struct Statement {
  std::vector<std::string> words;
  std::size_t line = 1;
};

struct Script {
  /// The last one is where the text ends, and may have no words.
  std::vector<Statement> statements;
  /// The text ends inside a word, or even inside its quotes.
  bool ends_in_word = false;
  bool ends_in_quotes = false;
};

/// Cuts text into commands at semicolons and line ends, and those into words. Quotes, backslashes, `#` comments and
/// `~/` work as in sh.
Script read_script(std::string_view text);

}  // namespace cleave::tools
