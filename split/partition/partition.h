#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cleave/key_ranges.h"
#include "mrtask/runtime/job.h"
#include "split/keys/keys.h"
#include "split/plan.h"
#include "split/sizes.h"

namespace cleave::core {

enum class PartitionMethod : std::uint8_t { parts, rows, hash, by, range };

/// A partition as it was asked for. Columns are arguments as the user gave them.
struct PartitionSpec {
  PartitionMethod method = PartitionMethod::parts;
  std::vector<std::string> columns{};
  /// The parts or, for `--rows`, the rows of each.
  std::uint64_t count = 0;
  std::optional<std::string> weight{};
  /// The F of `--max-width`.
  std::optional<Fraction> max_width{};
  std::vector<std::string> names{};
  std::uint64_t seed = 0;
  bool shuffle = false;

  std::string method_name() const;
  std::vector<KeyColumn> key_columns(std::span<const std::string> table) const;
  /// Given or by default, for `parts` of them.
  std::vector<std::string> names_for(std::size_t parts) const;
};

Plan plan_partition(Job& job, const Keys& keys, const PartitionSpec& spec);
Plan partition_by_value(Job& job, const Keys& keys, const PartitionSpec& spec);
Plan partition_by_range(Job& job, const Keys& keys, const PartitionSpec& spec, KeyRanges* ranges = nullptr);

}  // namespace cleave::core
