#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cleave::core {

/// Rounds the table whose entry (i, j) is rows[i] × columns[j] / n, where both lists sum to n. Each entry becomes its
/// floor or its ceiling, with the chance that its fraction gives, and both margins stay exact. Row by row.
std::vector<std::uint64_t> round_table(std::span<const std::uint64_t> rows, std::span<const std::uint64_t> columns,
                                       std::uint64_t key);

}  // namespace cleave::core
