// Conditions against the sanitizers and the laws of SQL's logic, and LIKE against a plain table of matches.

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "frame/chunk.h"
#include "io/filter/like.h"
#include "io/filter/row_filter.h"

namespace cleave::core {
namespace {

constexpr std::size_t rows = 4;

/// A column of each type, named by one letter. The last row is null.
struct Columns {
  Columns() {
    const std::array<std::int64_t, rows> edges{INT64_MIN, 0, INT64_MAX};
    const std::array<double, rows> floats{-0.0, 0.1, std::numeric_limits<double>::infinity()};
    const std::array<std::int64_t, rows> truths{0, 1, 1};
    const Buffer bytes = Buffer::copy_of(cat(std::string(16, '\xFF'), "0123456789abcdé", std::string(16, 0)));
    for (const Field& field : schema) {
      Values values{field.type.storage()};
      values.resize(rows);
      for (std::size_t row = 0; row + 1 < rows; ++row) {
        if (values.storage == Storage::floats) values.floats[row] = floats[row];
        if (values.storage == Storage::bytes) values.texts[row] = bytes.view().substr(16 * row, 16);
        if (values.storage == Storage::integers) values.integers[row] = field.name == "b" ? truths[row] : edges[row];
      }
      values.set_null(rows - 1);
      chunks.push_back(encode(values));
    }
  }

  Schema schema{{"b", {Type::boolean}},
                {"i", {Type::integer}},
                {"u", {Type::integer, 64, true}},
                {"f", {Type::floating}},
                {"n", {Type::decimal, 128, false, 2}},
                {"s", {Type::text}},
                {"g", {Type::uuid, 128}},
                {"d", {Type::date}},
                {"t", {Type::timestamp, 64, false, 9}}};
  Block chunks;
};

std::size_t rows_meeting(const std::string& text) {
  static const Columns all;
  const Condition condition = Condition::parse(text);
  Schema schema;
  Block chunks;
  for (const std::uint32_t column : find_columns(names_of(all.schema), condition)) {
    schema.push_back(all.schema[column]);
    chunks.push_back(all.chunks[column]);
  }
  return RowFilter(condition, schema, {}).select(chunks, rows).size();
}

std::vector<std::string> characters_of(std::string_view text) {
  std::vector<std::string> characters;
  for (const char byte : text) (is_continuation(byte) ? characters.back() : characters.emplace_back()) += byte;
  return characters;
}

bool is_like(std::string_view text, std::string_view pattern) {
  const std::vector<std::string> characters = characters_of(text);
  std::vector<bool> matched(characters.size() + 1);
  matched[0] = true;
  for (const std::string& wanted : characters_of(pattern)) {
    std::vector<bool> next(matched.size());
    next[0] = wanted == "%" && matched[0];
    for (std::size_t end = 1; end < next.size(); ++end) {
      next[end] = wanted == "%" ? matched[end] || next[end - 1]
                                : matched[end - 1] && (wanted == "_" || wanted == characters[end - 1]);
    }
    matched = next;
  }
  return matched.back();
}

void check_like(std::string_view pattern, std::string_view text) {
  if (!is_utf8(pattern) || LikePattern::problem_of(pattern, {})) return;
  const bool matches = LikePattern(pattern, {}).matches(text);
  if (is_utf8(text) && matches != is_like(text, pattern)) std::abort();
}

/// Each row is true, false or unknown.
void check_condition(const std::string& text) try {
  const std::size_t meeting = rows_meeting(text);
  if (meeting + rows_meeting(cat("NOT (", text, ")")) + rows_meeting(cat("(", text, ") IS NULL")) != rows) std::abort();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is fine.
}

}  // namespace
}  // namespace cleave::core

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string text(data, size);
  cleave::core::check_condition(text);
  if (const std::size_t cut = text.find('\n'); cut != std::string::npos)
    cleave::core::check_like(text.substr(0, cut), text.substr(cut + 1));
  return 0;
}
