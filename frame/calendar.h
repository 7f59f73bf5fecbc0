#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace cleave::core {

inline constexpr std::int64_t seconds_per_day = 86400;

/// Days since 1970-01-01, if there is such a date.
constexpr std::optional<std::int64_t> days_of(std::int64_t year, std::int64_t month, std::int64_t day) {
  if (year < -32767 || year > 32767 || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year)),
                                         std::chrono::month(static_cast<unsigned>(month)),
                                         std::chrono::day(static_cast<unsigned>(day))};
  if (day > 28 && !date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

inline std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

inline std::int64_t floor_remainder(std::int64_t value, std::int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

}  // namespace cleave::core
