#pragma once

#include "split/keys/classes.h"

namespace cleave::core {

/// For link_rows(), where the first column after those of `indexes` has too many keys for one. The driver holds a bit
/// and a half for each key, and four bytes for each that stands in several rows.
Classes link_many_keys(Job& job, const KeyFrame& columns, std::vector<KeyIndex> indexes);

}  // namespace cleave::core
