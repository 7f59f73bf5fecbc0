#pragma once

#include <cstdint>
#include <string_view>

namespace cleave {

/// The type of a column. Every type can hold nulls.
enum class Type : std::uint8_t { boolean, integer, floating, decimal, text, binary, uuid, date, timestamp, opaque };

/// The name that `describe` prints, such as "int". Thread-safe; never fails.
std::string_view name_of(Type type) noexcept;

}  // namespace cleave
