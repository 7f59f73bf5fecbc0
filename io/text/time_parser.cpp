#include "io/text/time_parser.h"

#include <ctime>

#include "base/text.h"
#include "frame/calendar.h"
#include "frame/chunk_format.h"

namespace cleave::core {
namespace {

constexpr std::size_t longest_time = 64;

class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  std::size_t digits() const { return std::min(rest_.find_first_not_of("0123456789"), rest_.size()); }

  /// Takes one of the characters and returns it, or returns 0.
  char take_any(std::string_view characters) {
    if (rest_.empty() || characters.find(rest_.front()) == std::string_view::npos) return 0;
    const char taken = rest_.front();
    rest_.remove_prefix(1);
    return taken;
  }

  bool take_word(std::string_view word) {
    if (lower(rest_.substr(0, word.size())) != word) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  /// Takes `count` digits, or returns -1.
  std::int64_t take_digits(std::size_t count) {
    if (count == 0 || digits() < count) return -1;
    std::int64_t number = 0;
    for (const char digit : rest_.substr(0, count)) number = number * 10 + (digit - '0');
    rest_.remove_prefix(count);
    return number;
  }

  /// Takes a whole number of `fewest` to `most` digits, or returns -1.
  std::int64_t take_number(std::size_t fewest, std::size_t most) {
    return digits() >= fewest && digits() <= most ? take_digits(digits()) : -1;
  }

  /// Takes an English month's name, whole or short, or returns -1.
  std::int64_t take_month() {
    constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                      "may",       "june",     "july",     "august",
                                                      "september", "october",  "november", "december"};
    if (take_word("september") || take_word("sept")) return 9;
    for (std::size_t i = 0; i < months.size(); ++i) {
      if (take_word(months[i]) || take_word(months[i].substr(0, 3))) return static_cast<std::int64_t>(i) + 1;
    }
    return -1;
  }

 private:
  std::string_view rest_;
};

ParsedTime settled(std::int64_t year, std::int64_t month, std::int64_t day) {
  const auto days = year < 0 ? std::nullopt : days_of(year, month, day);
  return {days, days};
}

std::int64_t take_year_after_name(Cursor& cursor) {
  const bool marked = cursor.take_any(",.-/") != 0;
  const bool spaced = cursor.take_any(" ") != 0;
  return marked || spaced ? cursor.take_number(4, 4) : -1;
}

ParsedTime take_date(Cursor& cursor) {
  if (cursor.digits() == 0) {
    const std::int64_t month = cursor.take_month();
    cursor.take_any(".");
    const std::int64_t day = cursor.take_any(" -") != 0 ? cursor.take_number(1, 2) : -1;
    return settled(take_year_after_name(cursor), month, day);
  }
  const bool year_first = cursor.digits() == 4;
  const std::int64_t first = year_first ? cursor.take_digits(4) : cursor.take_number(1, 2);
  const char mark = cursor.take_any("-/. ");
  if (mark == 0) return {};
  if (mark == '.' && !year_first) cursor.take_any(" ");
  if (cursor.digits() == 0 && !year_first) {
    const std::int64_t month = cursor.take_month();
    return settled(take_year_after_name(cursor), month, first);
  }
  const std::int64_t second = cursor.take_number(1, 2);
  if (mark == ' ' || cursor.take_any({&mark, 1}) == 0) return {};
  if (year_first) return settled(first, second, cursor.take_number(1, 2));
  const std::int64_t year = cursor.take_number(4, 4);
  if (mark == '.') return settled(year, second, first);
  return {settled(year, second, first).day_first, settled(year, first, second).day_first};
}

bool take_clock(Cursor& cursor, ParsedTime& time) {
  std::int64_t hour = cursor.take_number(1, 2);
  const std::int64_t minute = cursor.take_any(":") != 0 ? cursor.take_number(2, 2) : -1;
  const bool has_seconds = cursor.take_any(":") != 0;
  const std::int64_t second = has_seconds ? cursor.take_number(2, 2) : 0;
  if (has_seconds && cursor.take_any(".,") != 0) {
    const std::size_t digits = cursor.digits();
    if (digits == 0 || digits > 9) return false;
    time.nanoseconds = cursor.take_digits(digits) * static_cast<std::int64_t>(powers_of_ten[9 - digits]);
  }
  cursor.take_any(" ");
  if (const bool morning = cursor.take_word("am"); morning || cursor.take_word("pm")) {
    if (hour < 1 || hour > 12) return false;
    hour = hour % 12 + (morning ? 0 : 12);
    cursor.take_any(" ");
  }
  time.has_clock = true;
  time.seconds = hour * 3600 + minute * 60 + second;
  return hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60;
}

bool take_zone(Cursor& cursor, ParsedTime& time) {
  time.has_zone = cursor.take_word("z") || cursor.take_word("utc") || cursor.take_word("gmt");
  const char sign = cursor.take_any("+-");
  if (sign == 0) return true;
  const std::int64_t hours = cursor.take_digits(2);
  const std::int64_t minutes = cursor.take_any(":") != 0 || !cursor.at_end() ? cursor.take_digits(2) : 0;
  time.has_zone = true;
  time.seconds -= (sign == '+' ? 1 : -1) * (hours * 3600 + minutes * 60);
  return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

bool has_field(const std::string& format, std::string_view letters) {
  return std::ranges::any_of(letters, [&](char letter) { return format.find({'%', letter}) != std::string::npos; });
}

}  // namespace

std::optional<ParsedTime> parse_time(std::string_view text) {
  if (text.size() > longest_time) return std::nullopt;
  Cursor cursor(text);
  ParsedTime time = take_date(cursor);
  if (!time.day_first && !time.month_first) return std::nullopt;
  if (cursor.at_end()) return time;
  cursor.take_any(",");
  const bool whole =
      cursor.take_any("T ") != 0 && take_clock(cursor, time) && take_zone(cursor, time) && cursor.at_end();
  return whole ? std::optional(time) : std::nullopt;
}

std::optional<ParsedTime> parse_time(std::string_view text, const std::string& format) {
  if (format.empty()) return parse_time(text);
  const std::string terminated(text.substr(0, longest_time));
  std::tm fields{};
  fields.tm_mday = 1;
  if (strptime(terminated.c_str(), format.c_str(), &fields) == terminated.c_str() + terminated.size() &&
      terminated.size() == text.size()) {
    ParsedTime time = settled(fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday);
    time.seconds = fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec - fields.tm_gmtoff;
    time.has_clock = has_field(format, "HIMSTRrsc");
    time.has_zone = has_field(format, "z");
    if (time.day_first) return time;
  }
  auto time = parse_time(text);
  if (!time) return time;
  const bool day_first = format.find("%d") < format.find("%m");
  time->day_first = time->month_first = day_first ? time->day_first : time->month_first;
  return time->day_first ? time : std::nullopt;
}

}  // namespace cleave::core
