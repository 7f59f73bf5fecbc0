#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::core {

/// One key of an object, and its value as it is spelled.
struct JsonMember {
  /// Between its quotes.
  std::string_view key;
  std::string_view value;
};

/// Takes records apart, on simdjson. Belongs to one thread.
class JsonRecord {
 public:
  JsonRecord();
  ~JsonRecord();

  /// Returns what is wrong with an object, if anything. It lies in padded memory, and the members point into it.
  std::optional<std::string> parse(std::string_view object);
  std::span<const JsonMember> members() const { return members_; }

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::vector<JsonMember> members_;
};

inline constexpr std::size_t deepest_json = 1000;

/// What can be told against a line without parsing it: that it is no object, or is nested too deeply.
std::optional<std::string> json_shape_problem(std::string_view line);

}  // namespace cleave::core
