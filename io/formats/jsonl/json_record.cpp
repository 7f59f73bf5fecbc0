#include "io/formats/jsonl/jsonl.h"

#include <simdjson.h>

#include <fast_float/fast_float.h>

#include "base/array.h"
#include "base/text.h"

namespace cleave::core {
namespace {

namespace lazy = simdjson::ondemand;

bool is_scalar(std::string_view token) {
  double number = 0;
  const bool starts_like_number = (token[0] >= '0' && token[0] <= '9') || token[0] == '-';
  if (starts_like_number &&
      std::all_of(token.begin() + 1, token.end(), [](char letter) { return letter >= '0' && letter <= '9'; }))
    return token != "-";
  if (starts_like_number) return fast_float::from_chars(token.begin(), token.end(), number).ptr == token.end();
  // Python writes the last two.
  return token == "null" || token == "true" || token == "false" || token == "NaN" || token == "Infinity";
}

template <class Nested>
simdjson::error_code take_whole(simdjson::simdjson_result<Nested> opened, std::string_view& spelled) {
  Nested nested;
  const simdjson::error_code error = std::move(opened).get(nested);
  return error != simdjson::SUCCESS ? error : nested.raw_json().get(spelled);
}

simdjson::error_code take_value(lazy::value value, std::string_view& spelled) {
  spelled = value.raw_json_token();
  simdjson::error_code error = simdjson::SUCCESS;
  if (spelled.starts_with('{')) {
    error = take_whole(value.get_object(), spelled);
  } else if (spelled.starts_with('[')) {
    error = take_whole(value.get_array(), spelled);
  }
  while (!spelled.empty() && (spelled.back() == ' ' || spelled.back() == '\t')) spelled.remove_suffix(1);
  const bool plausible =
      !spelled.empty() && (spelled[0] == '"' || spelled[0] == '{' || spelled[0] == '[' || is_scalar(spelled));
  return error != simdjson::SUCCESS || plausible ? error : simdjson::TAPE_ERROR;
}

std::size_t depth_of(std::string_view text) {
  std::size_t deepest = 0;
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (!in_string && (letter == '{' || letter == '[')) deepest = std::max(deepest, ++depth);
    if (!in_string && (letter == '}' || letter == ']') && depth > 0) --depth;
  }
  return deepest;
}

}  // namespace

struct JsonRecord::Parser {
  lazy::parser parser;
  Array<char> masked;

  simdjson::error_code walk(std::string_view text, const char* original, std::vector<JsonMember>& members) {
    members.clear();
    lazy::document document;
    lazy::object object;
    if (const auto error = parser.iterate(text.data(), text.size(), text.size() + padding).get(document)) return error;
    if (const auto error = document.get_object().get(object)) return error;
    for (auto each : object) {
      lazy::field field;
      std::string_view value;
      if (const auto error = std::move(each).get(field)) return error;
      const char* key = field.key().raw();
      if (const auto error = take_value(field.value(), value)) return error;
      const char* key_end = value.data() - 1;
      while (*key_end != '"') --key_end;
      members.push_back({{original + (key - text.data()), static_cast<std::size_t>(key_end - key)},
                         {original + (value.data() - text.data()), value.size()}});
    }
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS ? simdjson::SUCCESS
                                                                          : simdjson::TRAILING_CONTENT;
  }
};

JsonRecord::JsonRecord() : parser_(std::make_unique<Parser>()) {}
JsonRecord::~JsonRecord() = default;

std::optional<std::string> JsonRecord::parse(std::string_view object) {
  simdjson::error_code error = parser_->walk(object, object.data(), members_);
  if (error == simdjson::UTF8_ERROR) {
    // Bytes that are not UTF-8 may still be compared and copied, so a copy that masks them is parsed.
    parser_->masked.resize(object.size());
    std::ranges::replace_copy_if(object, parser_->masked.begin(), [](char byte) { return (byte & 0x80) != 0; }, '?');
    error = parser_->walk(view_of(parser_->masked), object.data(), members_);
  }
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::SUCCESS) return std::nullopt;
  return cat("the line is not valid JSON",
             error == simdjson::UNESCAPED_CHARS ? ", since a string holds a bare control character" : "",
             "; mend it, or set such rows aside with ", flag("skip-bad-rows"));
}

std::optional<std::string> json_shape_problem(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('{') || !line.ends_with('}')) {
    return cat("the line is not one whole JSON object, as JSON Lines has on each; ",
               "mend it, or set such rows aside with ", flag("skip-bad-rows"));
  }
  if (line.size() <= 2 * deepest_json) return std::nullopt;
  std::uint32_t brackets = 0;
  for (const char letter : line) brackets += (letter | 0x20) == '{' ? 1 : 0;
  if (brackets <= deepest_json || depth_of(line) <= deepest_json) return std::nullopt;
  return cat("the JSON is nested deeper than the limit of ", with_commas(deepest_json));
}

}  // namespace cleave::core
