#pragma once

// JSON Lines. A column is a key of the records, or a dotted path into them.

#include "io/text/line_format.h"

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

/// The keys of the first records.
FileHead read_jsonl_head(const InputBytes& bytes, const ReadOptions& options);

/// The keys of all records, and then the paths among the named columns that some record has.
struct JsonNames {
  std::vector<std::string> keys;
  std::vector<std::string> paths;

  void add(const JsonNames& other);
};

JsonNames find_jsonl_names(Records& records, const ReadOptions& options);

Block parse_jsonl_columns(Records& records, const Table& table, const TableFile& file,
                          std::span<const ColumnRead> reads);

/// A chunk of plain texts: objects with the selected columns, whose values keep their bytes.
Buffer rewrite_jsonl_records(Records& records, const Table& table, const TableFile& file, bool plain_line_ends);

/// The value of a folder such as `year=2024` as a member's: an integer, a string or null.
std::string json_of_folder_value(const std::optional<std::string>& text);

}  // namespace cleave::core
