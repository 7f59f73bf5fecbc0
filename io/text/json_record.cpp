#include "io/text/json_record.h"

#include <simdjson.h>

#include <fast_float/fast_float.h>

#include "base/text.h"
#include "frame/json_text.h"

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
  while (!spelled.empty() && is_json_space(spelled.back())) spelled.remove_suffix(1);
  const bool plausible =
      !spelled.empty() && (spelled[0] == '"' || spelled[0] == '{' || spelled[0] == '[' || is_scalar(spelled));
  return error != simdjson::SUCCESS || plausible ? error : simdjson::TAPE_ERROR;
}

bool spans_lines(std::string_view json) {
  return json.find('\n') != std::string_view::npos || json.find('\r') != std::string_view::npos;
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
  return cat("the record is not valid JSON",
             error == simdjson::UNESCAPED_CHARS ? ", since a string holds a bare control character" : "",
             "; mend it, or set such rows aside with ", flag("skip-bad-rows"));
}

void append_on_one_line(std::string_view json, Array<char>& out) {
  if (!spans_lines(json)) return out.append(json);
  const std::size_t start = out.size();
  std::size_t size = 0;
  // It fails only on a string that is left open, which no scanner has let through.
  const simdjson::error_code error = simdjson::minify(json.data(), json.size(), out.extend(json.size()), size);
  out.resize(start + size);
  if (error != simdjson::SUCCESS) fail("a record is not valid JSON: ", quote(json));
}

std::string json_key_text(std::string_view spelled) {
  std::string scratch(spelled.size(), 0);
  return std::string(unescape_json(spelled, scratch.data()).value_or(spelled));
}

JsonFinder::JsonFinder(std::span<const std::string> paths) {
  for (std::uint32_t number = 0; number < paths.size(); ++number) {
    const std::string& path = paths[number];
    steps_[path].paths.push_back(number);
    for (std::size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1))
      steps_[path.substr(0, dot)].leads_on = true;
  }
}

std::optional<std::string_view> JsonCells::cell_of_long(std::string_view value) {
  constexpr std::size_t block_size = 1 << 18;
  const bool is_string = value[0] == '"';
  if (is_string) value = value.substr(1, value.size() - 2);
  if (is_string ? value.find('\\') == std::string_view::npos : !spans_lines(value)) return value;
  // A block never grows past its first room, since cells point into it.
  if (blocks_.empty() || blocks_.back().size() + value.size() > blocks_.back().capacity_bytes())
    blocks_.emplace_back().reserve(std::max(block_size, value.size()));
  Array<char>& block = blocks_.back();
  if (is_string) return unescape_json(value, block.extend(value.size()));
  const std::size_t start = block.size();
  append_on_one_line(value, block);
  return view_of(block).substr(start);
}

std::string bad_escape_problem() { return "a string has a backslash that starts no escape of JSON; mend it"; }

bool weigh_json_string(std::string_view text, const CellRules& rules, std::span<const std::string> nulls,
                       Evidence& evidence) {
  if (is_null_word(text) || std::ranges::count(nulls, text) > 0) return false;
  if (!rules.forced && !Cell::of(text, rules).evidence.has(Evidence::date)) evidence.seen |= Evidence::text;
  return true;
}

}  // namespace cleave::core
