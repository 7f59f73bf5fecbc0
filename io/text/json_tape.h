#pragma once

#include <array>
#include <string_view>

#include "base/array.h"

namespace cleave::core {

struct JsonToken {
  /// An `odd_number` is one that neither 64 bits nor a double can hold, or one with leading zeros.
  enum Kind : std::uint8_t { null, boolean, integer, fraction, odd_number, string, list, object };

  Kind kind = null;
  bool is_negative = false;
  /// The values directly inside it, and the tokens of all that is inside it.
  std::uint32_t children = 0;
  std::uint32_t descendants = 0;
  /// Of a member of an object: between its quotes.
  std::string_view key{};
  std::string_view spelled{};
  /// A bool, an integer without its sign, or the bits of a fraction's double.
  std::uint64_t bits = 0;

  const JsonToken* first_child() const { return this + 1; }
  const JsonToken* next_sibling() const { return this + 1 + descendants; }
  std::string_view string_content() const { return spelled.substr(1, spelled.size() - 2); }
  /// Of an integer or a fraction.
  double as_double() const;
  /// Whether a double holds it exactly, and all integers between it and 0.
  bool is_small_integer() const { return kind == integer && bits <= std::uint64_t{1} << 53; }
};

/// Takes a JSON value apart at every depth, into tokens in the order of the text. It takes NaN and Infinity, and
/// looks at nothing inside strings but for their ends. Belongs to one thread.
class JsonTape {
 public:
  /// Null if it is malformed, or nested deeper than `deepest_json`. The tokens last until the next call.
  const JsonToken* parse(std::string_view json);

 private:
  bool take_value(std::string_view key, std::size_t depth);
  bool take_children(std::size_t parent, std::size_t depth);
  bool take_string(std::string_view& content);
  bool take(char letter);

  std::string_view text_;
  std::size_t at_ = 0;
  Array<JsonToken> tokens_;
};

/// Equal for values that differ only in spelling, in the order of members, or in members that are null or missing.
std::array<std::uint64_t, 2> json_meaning_hash(const JsonToken& value);

}  // namespace cleave::core
