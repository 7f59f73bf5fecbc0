#pragma once

// Checks of the JSON scanners against plain code and another parser. The tests and the fuzzer share them. Each takes
// what follows an array's opening bracket, in padded memory.

#include <nlohmann/json.hpp>

#include "frame/arrow/opaque_text.h"
#include "io/formats/jsonl/array_scanner.h"
#include "io/formats/jsonl/json_shape.h"
#include "io/text/json_record.h"

namespace cleave::core {

inline bool agrees_on_brackets(std::string_view text, std::size_t from, bool in_string) {
  const JsonBrackets found = find_json_brackets(text, from, in_string);
  std::vector<std::uint32_t> expected;
  std::vector<std::uint32_t> all;
  bool are_some_quoted = false;
  bool is_escaped = false;
  for (std::size_t at = from; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"' && !is_escaped) in_string = !in_string;
    const bool is_bracket = std::string_view("{}[]").find(letter) != std::string_view::npos;
    if (in_string ? letter == '\n' : is_bracket) expected.push_back(static_cast<std::uint32_t>(at));
    if (is_bracket) all.push_back(static_cast<std::uint32_t>(at - from));
    are_some_quoted |= in_string && is_bracket;
    is_escaped = letter == '\\' && !is_escaped;
  }
  return std::ranges::equal(found.offsets, expected) && found.are_some_quoted == are_some_quoted &&
         std::ranges::equal(find_all_brackets(text.substr(from)), all);
}

/// Discarded unless the text is valid, and starts with an element.
inline nlohmann::json array_of(std::string_view text) {
  const bool may_be_valid =
      !text.empty() && !is_json_space(text[0]) && text[0] != ']' && text.find('\0') == std::string_view::npos;
  return nlohmann::json::parse(may_be_valid ? "[" + std::string(text) : "", nullptr, false);
}

/// A valid array gives its elements, and an invalid one gives a problem or an invalid element.
inline bool agrees_on_elements(std::string_view text) {
  if (text.empty() || is_json_space(text[0]) || text.find('\0') != std::string_view::npos) return true;
  const ArrayElements found = scan_json_array({text, text.size(), true, true, true});
  nlohmann::json elements = nlohmann::json::array();
  bool is_valid = found.problem.empty();
  for (std::size_t i = 0; i < found.starts.size(); ++i) {
    const std::string_view element = text.substr(found.starts[i], found.ends[i] - found.starts[i]);
    elements.push_back(nlohmann::json::parse(" " + std::string(element), nullptr, false));
    is_valid &= !elements.back().is_discarded();
  }
  const nlohmann::json expected = array_of(text);
  return expected.is_discarded() ? !is_valid : is_valid && elements == expected;
}

enum class Guess : std::uint8_t { right, wrong, inconsistent };

/// A guess from `from` that starts at an element must go on as the scan from the top does.
inline Guess judge_guess(std::string_view text, std::size_t from) {
  const ArrayElements all = scan_json_array({text, text.size(), true, true});
  const ArrayElements guessed = scan_json_array({text.substr(from), text.size() - from, false, true});
  const auto* next = std::ranges::upper_bound(all.starts, from);
  if (!guessed.begin || next == all.starts.end())
    return !guessed.begin && next == all.starts.end() ? Guess::right : Guess::wrong;
  if (from + *guessed.begin != *next) return Guess::wrong;
  const auto from_top = [next](std::uint32_t start) { return start + *next; };
  const bool goes_on_alike = std::ranges::equal(guessed.starts, std::span(next, all.starts.end()), {}, from_top) &&
                             guessed.problem == all.problem && guessed.stop + *next == all.stop;
  return goes_on_alike ? Guess::right : Guess::inconsistent;
}

/// The elements, as the values of one column, fit the type that they give it, and print as the same values.
inline bool survives_nesting(std::string_view text) {
  const bool is_valid = !array_of(text).is_discarded();
  const Buffer whole = Buffer::copy_of("[" + std::string(text));
  JsonTape tape;
  const JsonToken* array = tape.parse(whole.view());
  if (array == nullptr) return !is_valid;
  std::array<JsonShape, 2> halves;
  std::uint32_t row = 0;
  for (const JsonToken* value = array->first_child(); value != array->next_sibling(); value = value->next_sibling())
    halves[2 * row++ / array->children].add(*value);
  halves[0].add(halves[1]);
  std::vector<std::string> notes;
  const ArrowType type = halves[0].type("x", notes);
  NestedEncoder encoder(type);
  for (const JsonToken* value = array->first_child(); value != array->next_sibling(); value = value->next_sibling()) {
    Array<char> opaque;
    const NestedEncoder::Outcome outcome = encoder.append(*value, opaque);
    if (outcome == NestedEncoder::Outcome::misfit) return false;
    if (!is_valid) continue;
    Array<char> printed;
    if (outcome != NestedEncoder::Outcome::done ||
        append_opaque_json(type, opaque.data(), "x", printed) != opaque.end())
      return false;
    JsonTape other_tape;
    const JsonToken* again = other_tape.parse(view_of(printed));
    if (again == nullptr || json_meaning_hash(*again) != json_meaning_hash(*value)) return false;
  }
  return true;
}

}  // namespace cleave::core
