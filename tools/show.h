#pragma once

#include <string>
#include <string_view>

#include "api/arguments.h"
#include "base/json.h"

namespace cleave::tools {

/// Prints a verb's result for people.
void show(std::string_view verb, const core::Json& result, const core::Arguments& arguments);

/// The summary of a split or a partition.
std::string parts_text(const core::Json& manifest, const core::Arguments& arguments);

std::string audit_text(const core::Json& report);
std::string model_text(const core::Json& result);
std::string audiences_text(const core::Json& audiences);

}  // namespace cleave::tools
