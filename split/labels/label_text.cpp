#include "split/labels/label_text.h"

#include <algorithm>
#include <optional>

#include "base/ascii.h"
#include "base/text.h"
#include "frame/json_text.h"

namespace cleave::core {
namespace {

bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
bool is_quote(char letter) { return letter == '"' || letter == '\''; }
bool is_bracket(char letter) { return letter == '[' || letter == ']' || letter == '{' || letter == '}'; }

bool spells_null(std::string_view token) {
  return token == "null" || token == "None" || token == "nan" || token == "NaN" || token == "<NA>";
}

/// A number, a boolean or null.
bool is_literal(std::string_view token) {
  const std::string_view digits = token.substr(token.starts_with('-') ? 1 : 0);
  if (digits.empty() || !is_digit(digits.front()))
    return spells_null(token) || token == "true" || token == "false" || token == "True" || token == "False";
  return std::ranges::all_of(digits, [](char letter) {
    return is_digit(letter) || letter == '.' || letter == 'e' || letter == 'E' || letter == '-' || letter == '+';
  });
}

/// Past the quote that closes the string at `at`, or null.
const char* end_of_string(const char* at, const char* end) {
  const char mark = *at;
  for (++at; at < end; ++at) {
    if (*at == mark) return at + 1;
    if (*at == '\\') ++at;
  }
  return nullptr;
}

/// NumPy parts numbers by spaces alone.
bool append_literals(std::string_view text, Array<std::string_view>& tokens) {
  const std::size_t before = tokens.size();
  for (const char* at = text.begin(); at != text.end(); at = std::find_if_not(at, text.end(), is_space)) {
    const std::string_view token(at, std::find_if(at, text.end(), is_space));
    if (!is_literal(token)) {
      tokens.resize(before);
      return false;
    }
    tokens.push_back(token);
    at = token.end();
  }
  return true;
}

bool append_elements(std::string_view text, bool bare_words, Array<std::string_view>& tokens) {
  for (const char* at = text.begin(); at < text.end();) {
    if (*at == ',' || is_space(*at)) {
      ++at;
    } else if (is_quote(*at)) {
      const char* end = end_of_string(at, text.end());
      if (end == nullptr || (end < text.end() && *end != ',' && !is_space(*end))) return false;
      tokens.push_back({at, end});
      at = end;
    } else {
      const char* end = std::find(at, text.end(), ',');
      const std::string_view bare(at, end);
      at = end;
      if (append_literals(bare, tokens)) continue;
      if (!bare_words || std::ranges::any_of(bare, is_bracket)) return false;
      tokens.push_back(trim(bare));
    }
  }
  return true;
}

/// Python's escapes that JSON lacks, in JSON's spelling.
std::string with_json_escapes(std::string_view content) {
  std::string out;
  for (std::size_t i = 0; i < content.size(); ++i) {
    if (content[i] != '\\' || i + 1 == content.size()) {
      out += content[i];
      continue;
    }
    const char escaped = content[++i];
    out += escaped == '\'' ? "'" : escaped == 'x' ? "\\u00" : cat('\\', escaped);
  }
  return out;
}

}  // namespace

bool append_list_tokens(std::string_view text, bool bare_words, Array<std::string_view>& tokens) {
  if (!text.starts_with('[') || !text.ends_with(']')) text = trim(text);
  if (!text.starts_with('[') || !text.ends_with(']')) return false;
  const std::size_t before = tokens.size();
  if (append_elements(text.substr(1, text.size() - 2), bare_words, tokens)) return true;
  tokens.resize(before);
  return false;
}

std::string name_of_list_token(std::string_view token) {
  if (token.size() >= 2 && is_quote(token.front())) {
    const std::string_view content = token.substr(1, token.size() - 2);
    const std::string escaped = with_json_escapes(content);
    Array<char> scratch(escaped.size());
    return std::string(unescape_json(escaped, scratch.data()).value_or(content));
  }
  if (spells_null(token)) return {};
  if (token == "True" || token == "False") return lower(token);
  // 7.0 is the label 7: pandas turns whole numbers into floats wherever one is missing.
  if (is_literal(token) && token.find('.') != std::string_view::npos &&
      token.find_first_of("eE") == std::string_view::npos) {
    token = token.substr(0, token.find_last_not_of('0') + 1);
    if (token.ends_with('.')) token.remove_suffix(1);
  }
  return std::string(token);
}

void append_separated_tokens(std::string_view text, std::string_view separator, Array<std::string_view>& tokens) {
  const char* begin = text.begin();
  // Labels are short, so a call to memchr would cost more than it saves.
  for (const char* at = begin; at < text.end();) {
    if (*at == separator.front() &&
        (separator.size() == 1 || std::string_view(at, text.end()).starts_with(separator))) {
      tokens.push_back({begin, at});
      at += separator.size();
      begin = at;
    } else {
      ++at;
    }
  }
  tokens.push_back({begin, text.end()});
}

}  // namespace cleave::core
