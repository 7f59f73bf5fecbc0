#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "split/assignment.h"

namespace cleave::core {

struct Part {
  std::string name{};
  std::uint64_t rows = 0;
  /// Its rows of each of the plan's labels.
  std::vector<std::uint64_t> label_rows{};
};

/// One trip through the rows, in which each goes to at most one part.
struct Pass {
  static constexpr std::uint32_t nowhere = UINT32_MAX;

  Assignment assignment{};
  std::vector<std::uint32_t> part_of_cell{};
  /// The seed that reorders the parts' rows, if they are to be shuffled.
  std::optional<std::uint64_t> shuffle{};
};

/// Who goes where, before any row has moved.
struct Plan {
  /// Labels are listed only if there are at most this many.
  static constexpr std::size_t most_labels = 24;

  /// A plan that leaves all rows together, as they are.
  static Plan whole(const Layout& layout, std::string name) {
    return {layout.rows(), {{std::move(name), layout.rows()}}, {{Assignment::in_order(layout, {layout.rows()}), {0}}}};
  }

  std::uint64_t rows = 0;
  std::vector<Part> parts{};
  std::vector<Pass> passes{};
  std::optional<std::uint64_t> strata{};
  std::vector<std::string> labels{};
};

}  // namespace cleave::core
