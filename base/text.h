#pragma once

// Wording for messages, and the small parsers that options share.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cleave/error.h"

namespace cleave::core {

/// A text, a character, a path or an integer. It only refers to the first three. Messages are joined out of line, since
/// there are thousands, and inlining each would dominate the build.
struct TextPiece {
  template <class T>
  TextPiece(const T& piece) {
    if constexpr (std::is_same_v<T, char>) {
      text = {&piece, 1};
    } else if constexpr (std::is_integral_v<T>) {
      kind = std::is_signed_v<T> ? Kind::signed_number : Kind::unsigned_number;
      number = static_cast<std::uint64_t>(+piece);
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      text = piece;
    } else {
      text = piece.native();
    }
  }

  enum class Kind : std::uint8_t { text, signed_number, unsigned_number };
  Kind kind = Kind::text;
  std::string_view text;
  std::uint64_t number = 0;
};
std::string join_pieces(std::initializer_list<TextPiece> pieces);
[[noreturn, gnu::cold]] void fail_with(Failure failure, std::initializer_list<TextPiece> pieces);

template <class... Pieces>
[[gnu::always_inline]] inline std::string cat(const Pieces&... pieces) {
  return join_pieces({pieces...});
}

template <class... Pieces>
[[noreturn, gnu::always_inline]] inline void fail(const Pieces&... pieces) {
  fail_with(Failure::failed, {pieces...});
}

template <class... Pieces>
[[noreturn, gnu::always_inline]] inline void fail_usage(const Pieces&... pieces) {
  fail_with(Failure::usage, {pieces...});
}

/// An option inside a message, perhaps with a value, and an option that takes none. Only the name is marked here, by
/// control characters that printable() keeps users' text from forging. The edge that shows the message spells it.
std::string option(std::string_view name, std::string_view value = {});
std::string flag(std::string_view name);

/// `--skip 1` and `--force`, or `skip=1` and `force=True`.
enum class Spelling : std::uint8_t { command_line, python };
/// A message as the user reads it: printable, with its options spelled.
std::string spelled(std::string_view message, Spelling spelling = Spelling::command_line);

/// Escapes control characters and bytes that are not UTF-8, so that data cannot drive a terminal.
std::string printable(std::string_view text);
/// Users' text inside a message: printable, shortened and in quotes.
std::string quote(std::string_view text);
/// "1,234,567".
std::string with_commas(std::uint64_t number);
/// "1 row", "1,200 rows". `plural` is needed only where it is not the noun with an s.
std::string count_of(std::uint64_t number, std::string_view noun, std::string_view plural = {});
/// "3.5 MiB".
std::string size_text(std::uint64_t bytes);
std::string join(std::span<const std::string> items, std::string_view separator);
/// The candidate that `text` is most likely a misspelling of, if any is near.
std::optional<std::string> nearest(std::string_view text, std::span<const std::string> candidates);
/// Ends the message that `text` is unknown: with the nearest candidate, or else with the first few.
std::string choices_for(std::string_view text, std::span<const std::string> candidates);

bool is_utf8(std::string_view text);
/// `words` has a space before and after each.
bool has_word(std::string_view words, std::string_view word);
std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string> split_at(std::string_view text, char separator);
std::optional<std::uint64_t> parse_count(std::string_view text);
/// Reads "64", "4MiB" or "1.5GB".
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace cleave::core
