// The nodes' side of native.cpp.

#include "bench/empty_task.h"

namespace cleave::core {}  // namespace cleave::core
