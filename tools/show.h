#pragma once

#include <string_view>

#include "ops/show/show.h"

namespace cleave::tools {

/// Prints a command's result for people.
void show(std::string_view command, const core::Json& result, const core::Display& display);

std::string model_text(const core::Json& result);
std::string audiences_text(const core::Json& audiences);

}  // namespace cleave::tools
