#include "tools/words.h"

#include <cstdlib>
#include <utility>

namespace cleave::tools {
namespace {

class ScriptReader {
 public:
  explicit ScriptReader(std::string_view text) : rest_(text) {}

  Script read() && {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
    while (!rest_.empty()) quote_ != 0 ? take_quoted(next()) : take_plain(next());
    script_.ends_in_quotes = quote_ != 0;
    if (!open_) script_.statements.push_back({{}, line_});
    return std::move(script_);
  }

 private:
  char next() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    if (letter == '\n') ++line_;
    return letter;
  }

  std::string& word() {
    if (!std::exchange(open_, true)) script_.statements.push_back({{}, line_});
    std::vector<std::string>& words = script_.statements.back().words;
    return std::exchange(script_.ends_in_word, true) ? words.back() : words.emplace_back();
  }

  void take_quoted(char letter) {
    if (letter == quote_) {
      quote_ = 0;
    } else {
      word() +=
          quote_ == '"' && letter == '\\' && (rest_.starts_with('"') || rest_.starts_with('\\')) ? next() : letter;
    }
  }

  void take_plain(char letter) {
    const char* home = secure_getenv("HOME");
    if (letter == '\\' && (rest_.starts_with('\n') || rest_.starts_with("\r\n"))) {
      while (next() != '\n') {
      }
    } else if (letter == '\\' && !rest_.empty()) {
      word() += next();
    } else if (letter == '\'' || letter == '"') {
      quote_ = letter;
      word();
    } else if (letter == '#' && !script_.ends_in_word) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (letter == '~' && !script_.ends_in_word && rest_.starts_with('/') && home != nullptr) {
      word() += home;
    } else if (std::string_view(" \t\r\n;").find(letter) != std::string_view::npos) {
      script_.ends_in_word = false;
      open_ = open_ && letter != ';' && letter != '\n';
    } else {
      word() += letter;
    }
  }

  std::string_view rest_;
  Script script_;
  std::size_t line_ = 1;
  char quote_ = 0;
  /// The last statement can take more words.
  bool open_ = false;
};

}  // namespace

Script read_script(std::string_view text) { return ScriptReader(text).read(); }

}  // namespace cleave::tools
