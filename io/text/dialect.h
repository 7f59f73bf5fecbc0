#pragma once

#include <cstdint>
#include <string>

namespace cleave::core {

/// How a text file marks its fields. LF, CRLF and CR each end a record, in any dialect.
struct Dialect {
  /// Empty where a record is one field. A single space means any run of spaces.
  std::string separator = ",";
  bool quotes = true;
  /// Spaces after a separator are no part of the next field.
  bool spaced = false;
  /// For the records that need a line end added.
  std::string line_end = "\n";

  bool operator==(const Dialect&) const = default;
  bool by_spaces() const { return separator == " "; }
  bool skips_spaces() const { return spaced || by_spaces(); }
  bool has_decimal_comma() const { return separator == ";"; }
};

/// How the records of a scanned text can be found again quickly: at every line feed, or at those outside quotes.
enum class RecordEnds : std::uint8_t { unknown, all_feeds, unquoted_feeds };

}  // namespace cleave::core
