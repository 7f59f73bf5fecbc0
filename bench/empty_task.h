#pragma once

#include "cleave/cleave.h"

namespace cleave::core {

struct EmptyTask {
  static void map(const Rows& /*rows*/) {}
};
CLEAVE_TASK(EmptyTask, "bench.empty");

}  // namespace cleave::core
