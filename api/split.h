#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/arguments.h"
#include "api/context.h"
#include "base/json.h"

namespace cleave::core {

struct Division;

/// Throws usage errors. It reads the keys of `--holdout`.
Division split_division(const Context& context, const Arguments& arguments);

/// Gives the manifest.
Json split_verb(const Context& context, const Arguments& arguments);

/// The values of `--bins`.
std::vector<std::pair<std::string, std::uint64_t>> parse_bins(const std::vector<std::string>& texts);

}  // namespace cleave::core
