#include <doctest/doctest.h>
#include <algorithm>
#include <array>
#include <numeric>

#include "base/random.h"
#include "split/methods/quotas.h"

namespace cleave::core {

TEST_CASE("each stratum gives each part the floor or the ceiling of its share, and both margins are exact") {
  Random random(6);
  for (std::uint64_t trial = 0; trial < 3000; ++trial) {
    std::vector<std::uint64_t> strata(1 + random.next_below(30));
    const std::uint64_t largest = std::array<std::uint64_t, 4>{2, 9, 500, std::uint64_t{1} << 50}[trial % 4];
    for (std::uint64_t& size : strata) size = 1 + random.next_below(largest);
    const std::uint64_t rows = std::reduce(strata.begin(), strata.end());
    std::vector<std::uint64_t> parts(2 + random.next_below(12), rows);
    for (std::size_t i = 1; i < parts.size(); ++i) parts[i] = random.next_below(rows + 1);
    std::ranges::sort(parts);
    std::adjacent_difference(parts.begin(), parts.end(), parts.begin());

    const Quotas quotas(strata, parts, trial);
    std::vector<std::uint64_t> totals(parts.size());
    for (std::uint32_t stratum = 0; stratum < strata.size(); ++stratum) {
      const std::vector<std::uint64_t> given = quotas.of(stratum);
      REQUIRE(std::reduce(given.begin(), given.end()) == strata[stratum]);
      for (std::size_t part = 0; part < parts.size(); ++part) {
        const Wide share = Wide{strata[stratum]} * parts[part];
        if (given[part] != share / rows && given[part] != (share + rows - 1) / rows) FAIL("trial ", trial);
        totals[part] += given[part];
      }
    }
    REQUIRE(totals == parts);
  }
}

TEST_CASE("over seeds, each stratum gives each part its share") {
  const std::vector<std::uint64_t> strata{1, 1, 1, 2, 3, 3, 9};
  const std::vector<std::uint64_t> parts{13, 4, 3};
  constexpr int trials = 20'000;
  std::vector<double> means(strata.size() * parts.size());
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    const Quotas quotas(strata, parts, seed);
    for (std::size_t i = 0; i < means.size(); ++i) means[i] += static_cast<double>(quotas.of(i / 3)[i % 3]) / trials;
  }
  for (std::size_t i = 0; i < means.size(); ++i)
    CHECK(std::abs(means[i] - static_cast<double>(strata[i / 3] * parts[i % 3]) / 20) < 0.015);
}

}  // namespace cleave::core
