#include "io/text/json_tape.h"

#include <fast_float/fast_float.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "base/ascii.h"
#include "base/hash.h"
#include "base/random.h"
#include "io/text/json_record.h"

namespace cleave::core {
namespace {

/// Returns false if it is no number.
bool read_number(JsonToken& token) {
  token.is_negative = token.spelled.starts_with('-');
  const std::string_view digits = token.spelled.substr(token.is_negative ? 1 : 0);
  const bool is_word = digits == "Infinity" || token.spelled == "NaN";  // As Python writes them.
  if (digits.empty() || (!is_digit(digits[0]) && !is_word)) return false;
  bool fits = digits.size() == 1 || digits[0] != '0' || !is_digit(digits[1]);
  if (const auto whole = std::from_chars(digits.begin(), digits.end(), token.bits); whole.ptr == digits.end()) {
    fits &= whole.ec == std::errc() && (!token.is_negative || token.bits <= std::uint64_t{1} << 63);
    token.kind = fits ? JsonToken::integer : JsonToken::odd_number;
    return true;
  }
  double number = 0;
  const auto parsed = fast_float::from_chars(token.spelled.begin(), token.spelled.end(), number);
  const bool underflows = number == 0 && digits.find_first_of("123456789") < digits.find_first_of("eE");
  fits &= parsed.ec == std::errc() && (is_word || std::isfinite(number)) && !underflows;
  token.kind = fits ? JsonToken::fraction : JsonToken::odd_number;
  token.bits = std::bit_cast<std::uint64_t>(number);
  return parsed.ptr == token.spelled.end();
}

bool read_scalar(JsonToken& token) {
  if (token.spelled == "null") return true;
  if (token.spelled != "true" && token.spelled != "false") return read_number(token);
  token.kind = JsonToken::boolean;
  token.bits = token.spelled == "true" ? 1 : 0;
  return true;
}

/// JSON that is printed from typed values has null for NaN.
bool means_null(const JsonToken& value) {
  return value.kind == JsonToken::null || (value.kind == JsonToken::fraction && std::isnan(value.as_double()));
}

}  // namespace

double JsonToken::as_double() const {
  if (kind == fraction) return std::bit_cast<double>(bits);
  return is_negative ? -static_cast<double>(bits) : static_cast<double>(bits);
}

const JsonToken* JsonTape::parse(std::string_view json) {
  text_ = json;
  at_ = 0;
  tokens_.clear();
  return take_value({}, 0) && skip_json_space(text_, at_) == text_.size() ? tokens_.data() : nullptr;
}

bool JsonTape::take_value(std::string_view key, std::size_t depth) {
  const std::size_t start = at_ = skip_json_space(text_, at_);
  if (start == text_.size()) return false;
  const std::size_t own = tokens_.size();
  tokens_.push_back({.key = key});
  const char first = text_[start];
  if (first == '{' || first == '[') {
    tokens_[own].kind = first == '{' ? JsonToken::object : JsonToken::list;
    if (depth == deepest_json || !take_children(own, depth + 1)) return false;
  } else if (first == '"') {
    tokens_[own].kind = JsonToken::string;
    if (std::string_view content; !take_string(content)) return false;
  } else {
    const auto ends_scalar = [](char letter) {
      return letter == ',' || (letter | 0x20) == '}' || is_json_space(letter);
    };
    at_ = std::find_if(text_.begin() + start, text_.end(), ends_scalar) - text_.begin();
  }
  JsonToken& token = tokens_[own];
  token.spelled = text_.substr(start, at_ - start);
  token.descendants = static_cast<std::uint32_t>(tokens_.size() - own - 1);
  return token.kind != JsonToken::null || read_scalar(token);
}

bool JsonTape::take_children(std::size_t parent, std::size_t depth) {
  const bool is_object = text_[at_++] == '{';
  const char closer = is_object ? '}' : ']';
  if (take(closer)) return true;
  do {
    std::string_view key;
    if (is_object && !(take_string(key) && take(':'))) return false;
    if (!take_value(key, depth)) return false;
    ++tokens_[parent].children;
  } while (take(','));
  return take(closer);
}

bool JsonTape::take_string(std::string_view& content) {
  if (!take('"')) return false;
  const std::size_t end = find_json_quote(text_, at_);
  if (end == std::string_view::npos) return false;
  content = text_.substr(at_, end - at_);
  at_ = end + 1;
  return true;
}

bool JsonTape::take(char letter) {
  at_ = skip_json_space(text_, at_);
  if (at_ == text_.size() || text_[at_] != letter) return false;
  ++at_;
  return true;
}

std::array<std::uint64_t, 2> json_meaning_hash(const JsonToken& value) {
  const auto of_kind = [](std::uint64_t kind, std::array<std::uint64_t, 2> hash) {
    return std::array{mix(hash[0] + mix(kind)), mix(hash[1] ^ draw(kind, 1))};
  };
  if (means_null(value)) return {};
  if (value.kind == JsonToken::fraction || value.is_small_integer()) {
    const auto bits = std::bit_cast<std::uint64_t>(value.as_double() + 0.0);  // Adding 0 drops the sign of -0.
    return of_kind(JsonToken::fraction, {bits, bits});
  }
  if (value.kind == JsonToken::string)
    return of_kind(value.kind, wide_hash_bytes(json_key_text(value.string_content())));
  if (value.kind != JsonToken::list && value.kind != JsonToken::object)
    return of_kind(value.kind, wide_hash_bytes(value.spelled));
  std::array<std::uint64_t, 2> sum{};
  const JsonToken* child = value.first_child();
  for (std::uint32_t i = 0; i < value.children; ++i, child = child->next_sibling()) {
    const bool is_member = value.kind == JsonToken::object;
    if (is_member && means_null(*child)) continue;
    const auto hash = of_kind(is_member ? hash_bytes(json_key_text(child->key)) : i + 1, json_meaning_hash(*child));
    sum = {sum[0] + hash[0], sum[1] + hash[1]};
  }
  return of_kind(value.kind, sum);
}

}  // namespace cleave::core
