#pragma once

// Tasks that the tests run on daemons, which get them from test_plugin.cpp.

#include <cleave/cleave.h>

#include <bit>
#include <cmath>

namespace cleave::core {

/// Its bits depend on the order of the additions.
struct RootMean {
  static double map(const Rows& rows) {
    double sum = 0;
    for (const double row : rows.floats("row")) sum += std::sqrt(row);
    return sum;
  }
  static void reduce(double& left, double right) { left += right; }
  static std::uint64_t finish(double sum) { return std::bit_cast<std::uint64_t>(sum / 7); }
};
CLEAVE_TASK(RootMean, "test.root_mean");

}  // namespace cleave::core
