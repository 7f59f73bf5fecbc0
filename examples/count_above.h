#pragma once

// A task that both a client (count_above.cpp) and the nodes' plugin (count_above_plugin.cpp) are built from.

#include <cleave/cleave.h>

#include <algorithm>

struct CountAbove {
  /// It changes nothing outside itself, so it may start again after a node is lost.
  static constexpr bool repeatable = true;
  std::string column;
  double limit = 0;

  std::uint64_t map(const cleave::Rows& rows) const {
    return std::ranges::count_if(rows.floats(column), [this](double value) { return value > limit; });
  }
  static void reduce(std::uint64_t& left, std::uint64_t right) { left += right; }
  void serialize(auto& archive) { archive(column, limit); }
};
CLEAVE_TASK(CountAbove, "example.count_above");
