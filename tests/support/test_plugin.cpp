#include "tests/support/test_tasks.h"

namespace {

/// The tests' own has version 1.
struct Newer {
  static constexpr int version = 2;
  static void map(const cleave::Rows& /*rows*/) {}
};
CLEAVE_TASK(Newer, "test.versioned");

}  // namespace
