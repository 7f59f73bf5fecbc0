#pragma once

// Keys that stand in several parts. Rows travel as hashes of their keys; see split/keys/hashed_keys.h.

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "mrtask/runtime/job.h"
#include "split/audit/parts.h"
#include "split/keys/keys.h"

namespace cleave::core {

struct Overlap {
  std::uint64_t keys = 0;
  /// The rows that have those keys.
  std::uint64_t rows = 0;
  /// A few, each with its `values` and its `parts`.
  Json examples = Json::array();
};

struct OverlapRules {
  bool with_parts_aside = false;
  bool with_nulls = true;
  /// Text is compared normalised.
  bool normalize = false;
  /// A key may then stand in several parts, as long as none of its times lies after one in a later part.
  std::optional<KeyFrame> times{};
};

Overlap find_overlap(Job& job, const Parts& parts, const KeyFrame& key, const OverlapRules& rules);

}  // namespace cleave::core
