#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

// An assigner looks at the key columns once, and can then draw a split for any seed.

#include <cstdint>
#include <nlohmann/json.hpp>
#include "base/json.h"
#include "split/assignment.h"
#include "split/keys/keys.h"
#include "split/split_spec.h"

namespace cleave::core {

/// What the rows of one cell have in common.
struct Lot {
  /// Their part, or for pairs their fold. Pass::nowhere sets them aside.
  std::uint32_t block = 0;
  /// They lie in the gaps before so many of the next cuts.
  std::uint32_t gaps = 0;
  std::vector<std::uint64_t> label_rows{};
  std::optional<std::uint64_t> groups{};
  /// The ordinals of their first and last time.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> times{};
};

struct Drawn {
  /// Cell i is block i.
  explicit Drawn(Assignment cells) : assignment(std::move(cells)), lots(assignment.sizes.size()) {
    for (std::uint32_t cell = 0; cell < lots.size(); ++cell) lots[cell].block = cell;
  }

  Assignment assignment;
  std::vector<Lot> lots;
};

struct Assigner {
  std::function<Drawn(std::uint64_t seed)> draw;
  /// Why a part is empty, and what else to do than to add --allow-empty.
  std::string why_empty;
  /// For the manifest.
  Json facts = Json::object();
  DataType time_type{};
};

/// Each refers to the job and the spec for as long as it is used.
Assigner assign_rows(Job& job, const Keys& keys, const SplitSpec& spec);
Assigner assign_groups(Job& job, const Keys& keys, const SplitSpec& spec);
Assigner assign_by_hash(Job& job, const Keys& keys, const SplitSpec& spec);
Assigner assign_by_time(Job& job, const Keys& keys, const SplitSpec& spec);
Assigner assign_by_time_per_key(Job& job, const Keys& keys, const SplitSpec& spec);

}  // namespace cleave::core
