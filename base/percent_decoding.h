#pragma once

#include <string>
#include <string_view>

namespace cleave::core {

/// Turns each `%2F` into its byte. A percent sign before anything else stays.
std::string percent_decoded(std::string_view text);

}  // namespace cleave::core
