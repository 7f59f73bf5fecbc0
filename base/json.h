#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace cleave::core {

/// Results and manifests. Keys keep the order in which they were set.
using Json = nlohmann::ordered_json;

/// On one line unless `indented`. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value, bool indented = false);

}  // namespace cleave::core
