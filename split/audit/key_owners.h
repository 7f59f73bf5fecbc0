#pragma once

#include "split/audit/parts.h"

namespace cleave::core {

/// True proves that no two parts share a key, leaving out the parts that are set aside. It numbers the keys, which is
/// much faster than sending them if they repeat. If they do not, it gives up early and returns false.
bool has_one_part_for_each_key(Job& job, const Parts& parts, const KeyFrame& key);

}  // namespace cleave::core
