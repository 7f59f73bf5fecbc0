#pragma once

#include <string_view>

#include "base/json.h"

namespace cleave::tools {

/// What the showing of a result depends on.
struct Display {
  std::string output;
  bool is_dry_run = false;
  bool quiet = false;
};

/// Prints a command's result for people.
void show(std::string_view command, const core::Json& result, const Display& display);

/// The summary of a split or a partition.
std::string parts_text(const core::Json& manifest, const Display& display);

std::string audit_text(const core::Json& report);
std::string model_text(const core::Json& result);
std::string audiences_text(const core::Json& audiences);

}  // namespace cleave::tools
