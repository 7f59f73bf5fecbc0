#include "base/assert.h"

#include <cstdio>
#include <cstdlib>

namespace cleave::core {

void fail_assertion(const char* condition, const char* file, int line) noexcept {
  std::fprintf(stderr, "cleave has a bug: %s does not hold at %s:%d\n", condition, file, line);
  std::abort();
}

}  // namespace cleave::core
