#pragma once

// Takes JSON objects apart, one level at a time. They lie in padded memory, and may span lines.

#include <deque>
#include <memory>
#include <unordered_map>

#include "base/array.h"
#include "io/text/cell.h"

namespace cleave::core {

inline constexpr std::size_t deepest_json = 1000;

inline bool is_json_space(char letter) { return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t'; }

/// The first place from `at` on that holds no white space, or the text's size.
inline std::size_t skip_json_space(std::string_view text, std::size_t at) {
  while (at < text.size() && is_json_space(text[at])) ++at;
  return at;
}

/// The first quote from `at` on that is not escaped, or npos. The byte at `at` must not be escaped itself.
inline std::size_t find_json_quote(std::string_view text, std::size_t at) {
  for (std::size_t quote = text.find('"', at); quote != std::string_view::npos; quote = text.find('"', quote + 1)) {
    std::size_t run = quote;
    while (run > at && text[run - 1] == '\\') --run;
    if ((quote - run) % 2 == 0) return quote;
  }
  return std::string_view::npos;
}

/// Appends a value as it is or, if it spans lines, without the white space between its tokens.
void append_on_one_line(std::string_view json, Array<char>& out);

/// One key of an object, and its value as it is spelled.
struct JsonMember {
  /// Between its quotes.
  std::string_view key;
  std::string_view value;
};

/// The text of a key, or its spelling if that has a malformed escape.
std::string json_key_text(std::string_view spelled);

/// Takes records apart, on simdjson. Belongs to one thread.
class JsonRecord {
 public:
  JsonRecord();
  ~JsonRecord();

  /// Returns what is wrong with an object, if anything. The members point into it.
  std::optional<std::string> parse(std::string_view object);
  std::span<const JsonMember> members() const { return members_; }

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::vector<JsonMember> members_;
};

/// Finds some keys or dotted paths in one record after another. The records must outlive it.
class JsonFinder {
 public:
  explicit JsonFinder(std::span<const std::string> paths);

  /// Calls `visit` with the number of each path that the record has, and its value as spelled. Returns what is wrong,
  /// if anything.
  template <class Visit>
  std::optional<std::string> find(std::string_view object, const Visit& visit, const std::string& prefix = {},
                                  std::size_t depth = 0) {
    if (depth == levels_.size()) levels_.emplace_back();
    Level& level = levels_[depth];
    if (auto problem = level.record.parse(object)) return problem;
    const auto members = level.record.members();
    if (level.seen.size() < members.size()) level.seen.resize(members.size());
    for (std::size_t i = 0; i < members.size(); ++i) {
      // Records mostly have the same keys in the same order, which spares the lookup.
      auto& [spelled, step] = level.seen[i];
      if (spelled != members[i].key || depth > 0) {
        const auto found = steps_.find(prefix + json_key_text(*(spelled = members[i].key)));
        step = found == steps_.end() ? nullptr : &*found;
      }
      if (step == nullptr) continue;
      for (const std::uint32_t path : step->second.paths) visit(path, members[i].value);
      if (!step->second.leads_on || !members[i].value.starts_with('{')) continue;
      if (auto problem = find(members[i].value, visit, step->first + ".", depth + 1)) return problem;
    }
    return std::nullopt;
  }

  /// Those of the last record.
  std::span<const JsonMember> members() const { return levels_.front().record.members(); }

 private:
  struct Step {
    std::vector<std::uint32_t> paths;
    bool leads_on = false;
  };
  struct Level {
    JsonRecord record;
    std::vector<std::pair<std::optional<std::string_view>, const std::pair<const std::string, Step>*>> seen;
  };

  std::unordered_map<std::string, Step> steps_;
  std::deque<Level> levels_;
};

/// Turns values into the cells that a ColumnParser takes. It owns the text of those that it has to rewrite.
class JsonCells {
 public:
  /// No data for a null, a string's text, and anything else on one line. Nothing if an escape is malformed.
  std::optional<std::string_view> cell_of(std::string_view value) {
    if (value[0] != '"' && value[0] != '{' && value[0] != '[') return value == "null" ? std::string_view() : value;
    return cell_of_long(value);
  }

 private:
  std::optional<std::string_view> cell_of_long(std::string_view value);

  std::vector<Array<char>> blocks_;
};

std::string bad_escape_problem();

/// A JSON string makes its column text, even "12", unless it spells a date. This adds what a column's first string
/// shows to the evidence. It returns false for a string that stands for a null, and so shows nothing.
bool weigh_json_string(std::string_view text, const CellRules& rules, std::span<const std::string> nulls,
                       Evidence& evidence);

}  // namespace cleave::core
