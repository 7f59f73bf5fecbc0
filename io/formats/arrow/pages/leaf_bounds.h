#pragma once

#include <optional>

#include "io/formats/arrow/pages/leaf.h"

namespace cleave::core {

/// The least and the greatest value as statistics spell them, if there are any.
std::optional<std::pair<std::string, std::string>> bounds_of(const Leaf& leaf, const PlainValues& values);

}  // namespace cleave::core
