#pragma once

namespace cleave::core {

/// Unlike std::isdigit(), it takes any byte and asks no locale.
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

}  // namespace cleave::core
