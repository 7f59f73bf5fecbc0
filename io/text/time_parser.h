#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cleave::core {

/// A date or a time as it was spelled.
struct ParsedTime {
  /// Days since 1970 if the day comes before the month, and if it comes after. Only spellings such as 01/02/2024
  /// have a choice; all others give the same for both.
  std::optional<std::int64_t> day_first{};
  std::optional<std::int64_t> month_first{};
  /// Since midnight, with the offset taken off.
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
  bool has_clock = false;
  bool has_zone = false;
};

/// Reads the spellings that docs/input.md lists.
std::optional<ParsedTime> parse_time(std::string_view text);

/// Reads a strptime() format. Other spellings are still read, with day and month in the format's order.
std::optional<ParsedTime> parse_time(std::string_view text, const std::string& format);

}  // namespace cleave::core
