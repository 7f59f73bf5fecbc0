#pragma once

#include <string>

#include "split/assignment.h"
#include "split/keys/keys.h"
#include "split/sizes.h"

namespace cleave::core {

/// Places each row by the MD5 of `salt` and its key, as docs/splitting.md defines. It warns of keys that are null or
/// heavy, and of sizes that are implausibly far from the ratios.
Assignment hash_rows(Job& job, const KeyFrame& keys, const std::string& salt, const Shares& ratios);

}  // namespace cleave::core
