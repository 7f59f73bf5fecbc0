#pragma once

#include <string_view>

namespace cleave::core {

/// Unlike std::isdigit(), it takes any byte and asks no locale.
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Removes a leading + or -, and returns whether it was a minus.
constexpr bool take_sign(std::string_view& number) {
  const bool minus = number.starts_with('-');
  if (minus || number.starts_with('+')) number.remove_prefix(1);
  return minus;
}

}  // namespace cleave::core
