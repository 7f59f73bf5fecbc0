#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::core {

/// Whether a byte of UTF-8 is not the first of its character.
inline bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

/// A pattern of SQL's LIKE: `%` is any run of characters, and `_` is one character of UTF-8. It never backtracks, so a
/// match takes time linear in the text. Thread-safe.
class LikePattern {
 public:
  static constexpr std::size_t longest = 1000;

  /// `escape` is one byte or none.
  static std::optional<std::string> problem_of(std::string_view pattern, std::string_view escape);
  /// The pattern is UTF-8, and has no problem.
  LikePattern(std::string_view pattern, std::string_view escape);

  bool matches(std::string_view text) const;

 private:
  /// What stands between two `%`.
  struct Segment {
    /// Each takes what it matches off the text.
    bool take_front(std::string_view& text) const;
    bool take_back(std::string_view& text) const;
    bool take_first_match(std::string_view& text) const;

    /// With `wildcard` for each `_`.
    std::string bytes{};
    /// Only where there is a `_`: for each byte value, a bit for each place in `bytes` that holds it.
    std::vector<std::uint64_t> places{};
  };

  std::vector<Segment> segments_;
};

}  // namespace cleave::core
