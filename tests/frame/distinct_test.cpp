#include <doctest/doctest.h>
#include <cmath>
#include <span>
#include <vector>

#include "base/random.h"
#include "frame/distinct.h"

namespace cleave::core {

TEST_CASE("distinct counts are exact when small and within 2% when large, however they are merged") {
  for (const std::uint64_t count : {0, 1, 100, 8192, 8193, 30'000, 170'000, 2'000'000}) {
    std::vector<std::uint64_t> hashes;
    for (std::uint64_t i = 0; i < count; ++i) hashes.push_back(draw(count, i));
    DistinctCounter whole;
    whole.add(hashes);
    DistinctCounter left;
    DistinctCounter right;
    left.add(std::span(hashes).first(count * 2 / 3));
    right.add(std::span(hashes).subspan(count / 3));
    left.merge(right);
    CHECK(left.count() == whole.count());
    CHECK(whole.is_exact() == (count <= DistinctCounter::exact_limit));
    CHECK(std::abs(static_cast<double>(whole.count()) - static_cast<double>(count)) <=
          (whole.is_exact() ? 0 : 0.02 * static_cast<double>(count)));
  }
}

}  // namespace cleave::core
