#pragma once

#include "split/keys/classes.h"

namespace cleave::core {

/// For link_rows(), where the `others` have too many keys for an index. The driver holds a bit and a half for each key,
/// and four bytes for each that stands in several rows.
Classes link_many_keys(Job& job, const KeyFrame& indexed, std::vector<KeyIndex> indexes, const KeyFrame& others);

}  // namespace cleave::core
