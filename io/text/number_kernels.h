#pragma once

// Numbers of up to 8 characters after their sign, many at a time. Each is what Cell::of() would give, or else is
// marked with 1 in `declined`. Both take at most `most_short_numbers` cells, and return how many they declined.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace cleave::core {

inline constexpr std::size_t most_short_numbers = 256;

/// `signs` gains 1 for a minus.
std::size_t parse_short_integers(std::span<const std::string_view> cells, std::int64_t* values, std::uint8_t* declined,
                                 std::uint64_t& signs);
std::size_t parse_short_floats(std::span<const std::string_view> cells, char mark, double* values,
                               std::uint8_t* declined);

}  // namespace cleave::core
