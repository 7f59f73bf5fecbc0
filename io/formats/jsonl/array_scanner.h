#pragma once

// Finds the elements of a JSON array in a window of its file. It follows strings and brackets, and checks what stands
// between the elements, but not the keys and values inside them. The text lies in padded memory. Thread-safe.

#include <optional>
#include <string>

#include "base/array.h"

namespace cleave::core {

struct ArrayWindow {
  std::string_view text{};
  /// The elements that start before this offset are wanted.
  std::size_t limit = 0;
  /// The text starts with an element. Otherwise it starts anywhere, and the first element after its first byte is
  /// guessed. In valid JSON the guess is right unless the text lies within one element, or all its strings are
  /// made of punctuation.
  bool is_exact = true;
  bool ends_file = false;
  /// Elements that are no objects, or have a line feed in a string, are left for the caller to refuse.
  bool is_lenient = false;
};

struct ArrayElements {
  /// Where the first element starts in the window, if one does before the limit. The other offsets count from there.
  std::optional<std::size_t> begin{};
  Array<std::uint32_t> starts{};
  Array<std::uint32_t> ends{};
  /// Where the next element starts, or the file ends, or the `problem` lies.
  std::size_t stop = 0;
  /// The element at `stop` is wanted too, but the window ends before the next one starts.
  bool needs_more = false;
  std::string problem{};
  /// No element holds any brackets but its own two, not even in a string, so find_all_brackets() finds them again.
  bool are_flat = false;
};

ArrayElements scan_json_array(const ArrayWindow& window);

struct JsonBrackets {
  /// Of the brackets outside strings, and of the line feeds inside them.
  Array<std::uint32_t> offsets;
  bool are_some_quoted = false;
};

// The vector code.
JsonBrackets find_json_brackets(std::string_view text, std::size_t from, bool in_string);
Array<std::uint32_t> find_all_brackets(std::string_view text);

std::string cut_off_problem();
std::string text_after_array_problem();

}  // namespace cleave::core
