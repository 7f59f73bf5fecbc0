#pragma once

// Options as a manifest holds them: an object with `_` for `-` in its keys.

#include "base/json.h"
#include "base/options.h"

namespace cleave::core {

/// A path is recorded by its last name alone, so that a manifest is the same wherever it was made.
Json json_of(std::span<const GivenOption> given);
/// The reverse, to fill a request with.
std::vector<Option> options_in(const Json& recorded);

}  // namespace cleave::core
