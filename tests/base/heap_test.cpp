#include "base/heap.h"

#include <doctest/doctest.h>

#include "base/array.h"
#include "mrtask/runtime/executor.h"
#include "tests/support/frames.h"

namespace cleave::core {

TEST_CASE("each executor's work overflows under its own limit") {
  if (heap_pooled_from == SIZE_MAX) return;
  Executor tight(1, nullptr, {"/no/such/folder", 1 << 20});
  Executor roomy(1, nullptr, {"/no/such/folder", UINT64_MAX});
  const auto allocate = [] { return error_of([] { const Array<char> large(std::size_t{64} << 20); }); };
  const auto allocate_on = [&](Executor& executor) {
    std::string error;
    executor.spawn([&] { error = allocate(); });
    executor.drain();
    return error;
  };
  CHECK(allocate_on(tight).find("/no/such/folder") != std::string::npos);
  CHECK(allocate_on(roomy).empty());
  CHECK(allocate().empty());
}

}  // namespace cleave::core
