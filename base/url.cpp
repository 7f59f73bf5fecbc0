#include "base/url.h"

#include <algorithm>

#include "base/text.h"

namespace cleave::core {
namespace {

/// Where the colon is in "host:text", if the text is no port.
std::size_t find_bad_port(std::string_view authority) {
  const std::size_t colon = authority.starts_with('[') ? std::string_view::npos : authority.find(':');
  const bool is_bad = colon != std::string_view::npos && !parse_count(authority.substr(colon + 1));
  return is_bad ? colon : std::string_view::npos;
}

}  // namespace

std::string url_without_secrets(std::string_view url) {
  const std::string_view scheme = url.substr(0, url.find_first_not_of('/', url.find(':') + 1));
  std::string_view rest = url.substr(scheme.size());
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    rest.remove_prefix(at + 1);
  } else if (const std::size_t colon = find_bad_port(authority); colon != std::string_view::npos) {
    // That is a password with a slash that was not encoded, or one that a message cut off.
    const std::size_t later = rest.find('@');
    rest = later == std::string_view::npos ? rest.substr(0, colon) : rest.substr(later + 1);
  }
  return cat(scheme, rest.substr(0, rest.find_first_of("?#")));
}

std::string hide_url_secrets(std::string_view message) {
  std::string hidden;
  const std::string plain = lower(message);
  for (std::size_t done = 0;;) {
    const std::size_t begin = std::min(plain.find("http:/", done), plain.find("https:/", done));
    hidden += message.substr(done, begin - done);
    if (begin == std::string::npos) return hidden;
    // Punctuation at the end of the word belongs to the sentence.
    done = message.find_last_not_of(",;:.)'\"", std::min(message.find(' ', begin), message.size()) - 1) + 1;
    hidden += url_without_secrets(message.substr(begin, done - begin));
  }
}

}  // namespace cleave::core
