#include "split/permutation.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/frames.h"

namespace cleave::core {
namespace {

/// How many standard deviations the chi-squared statistic lies from that of equally likely outcomes.
double surprise(const std::vector<int>& counts, double freedom) {
  const double expected = std::accumulate(counts.begin(), counts.end(), 0.0) / static_cast<double>(counts.size());
  double statistic = 0;
  for (const int count : counts) statistic += (count - expected) * (count - expected) / expected;
  // Wilson and Hilferty's cube root makes it normal.
  return (std::cbrt(statistic / freedom) - 1 + 2 / (9 * freedom)) / std::sqrt(2 / (9 * freedom));
}

Permutation of_seed(std::uint64_t size, std::uint64_t seed) { return {size, key_for(seed, Purpose::rows)}; }

}  // namespace

TEST_CASE("the inverse leads from each place back to its index") {
  on_every_target([] {
    for (const std::uint64_t size : {1, 2, 32, 33, 64, 1000, 70'001}) {
      std::vector<std::uint64_t> places(size);
      of_seed(size, size).fill(0, places);
      of_seed(size, size).invert(places);
      for (std::uint64_t index = 0; index < size; ++index) REQUIRE(places[index] == index);
    }
  });
}

TEST_CASE("it is a bijection, and the vector code gives the plain version's places") {
  on_every_target([] {
    for (const std::uint64_t size : {1, 2, 3, 32, 33, 64, 65, 1000, 1025, 70'001, 1'100'000}) {
      const Permutation permutation = of_seed(size, size);
      std::vector<std::uint64_t> places(size);
      permutation.fill(0, places);
      std::vector<bool> taken(size);
      for (std::uint64_t index = 0; index < size; ++index)
        taken.at(places[index]) = places[index] == permutation(index);
      CHECK(std::ranges::count(taken, true) == size);
    }
    for (const std::uint64_t size : {std::uint64_t{1} << 33 | 5, UINT64_MAX}) {
      std::vector<std::uint64_t> places(3000);
      of_seed(size, 1).fill(size - places.size(), places);
      for (std::size_t i = 0; i < places.size(); ++i) REQUIRE(places[i] == of_seed(size, 1)(size - places.size() + i));
    }
  });
}

TEST_CASE("find_parts is a binary search") {
  on_every_target([] {
    Random random(5);
    for (std::size_t count = 0; count < 40; ++count) {
      std::vector<std::uint64_t> ends(count);
      for (std::uint64_t& end : ends) end = random.next_below(100);
      std::ranges::sort(ends);
      std::vector<std::uint64_t> places(101);
      std::iota(places.begin(), places.end(), 0);
      std::vector<std::uint32_t> parts(places.size());
      find_parts(ends, places, parts.data());
      for (const std::uint64_t place : places)
        REQUIRE(parts[place] == std::ranges::upper_bound(ends, place) - ends.begin());
    }
  });
}

TEST_CASE("for every size up to 256, each row is equally likely at each place") {
  for (std::uint64_t size = 2; size <= 256; ++size) {
    CAPTURE(size);
    std::vector<int> counts(size * size);
    std::vector<std::uint64_t> places(size);
    for (std::uint64_t seed = 0; seed < std::max<std::uint64_t>(10 * size, 2000); ++seed) {
      of_seed(size, seed).fill(0, places);
      for (std::uint64_t row = 0; row < size; ++row) ++counts[row * size + places[row]];
    }
    // The margins are fixed, which stretches the statistic by size / (size - 1).
    const auto free = static_cast<double>(size - 1);
    if (size > 2) CHECK(std::abs(surprise(counts, free * (free + 1))) < 5);
    if (size == 2) CHECK(std::abs(counts[0] - counts[1]) < 200);
  }
}

TEST_CASE("for every size up to 256, neighbouring rows fall independently") {
  for (std::uint64_t size = 12; size <= 256; ++size) {
    CAPTURE(size);
    // Which of rows 0, 1, 2 and 8 are in the first half. Their exact chances are hypergeometric.
    constexpr int trials = 8000;
    std::array<int, 16> counts{};
    for (std::uint64_t seed = 0; seed < trials; ++seed) {
      const Permutation permutation = of_seed(size, seed);
      unsigned pattern = 0;
      for (const std::uint64_t row : {0, 1, 2, 8}) pattern = pattern * 2 + (permutation(row) < size / 2 ? 1 : 0);
      ++counts[pattern];
    }
    double statistic = 0;
    for (unsigned pattern = 0; pattern < counts.size(); ++pattern) {
      std::array<std::uint64_t, 2> left{size - size / 2, size / 2};
      double expected = trials;
      for (int i = 0; i < 4; ++i)
        expected *= static_cast<double>(left[pattern >> i & 1]--) / static_cast<double>(size - i);
      statistic += (counts[pattern] - expected) * (counts[pattern] - expected) / expected;
    }
    CHECK(statistic < 55);  // With 15 degrees of freedom, that is passed twice in a million tries.
  }
}

TEST_CASE("every order of five rows is equally likely") {
  std::map<std::vector<std::uint64_t>, int> orders;
  for (std::uint64_t seed = 0; seed < 60'000; ++seed) {
    std::vector<std::uint64_t> places(5);
    of_seed(5, seed).fill(0, places);
    ++orders[places];
  }
  std::vector<int> counts;
  for (const auto& [order, count] : orders) counts.push_back(count);
  REQUIRE(counts.size() == 120);
  CHECK(std::abs(surprise(counts, 119)) < 4);
}

}  // namespace cleave::core
