#include "split/image/near_hashes.h"

#include <doctest/doctest.h>

#include <bit>

#include "base/union_find.h"

namespace cleave::core {
namespace {

constexpr Jaccard threshold{17, 20};
constexpr int most_distance = 38;

int bits_apart(const ImageHash& a, const ImageHash& b) {
  int count = 0;
  for (std::size_t word = 0; word < a.bits.size(); ++word) count += std::popcount(a.bits[word] ^ b.bits[word]);
  return count;
}

ImageHash any_hash(Random& random) {
  ImageHash hash{ImageHash::perceptual};
  for (std::uint64_t& word : hash.bits) word = random.next();
  return hash;
}

ImageHash at_distance(const ImageHash& from, int distance, Random& random) {
  ImageHash hash = from;
  while (bits_apart(hash, from) != distance) {
    const std::uint64_t bit = random.next_below(perceptual_hash_bits);
    const std::uint64_t mask = std::uint64_t{1} << bit % 64;
    hash.bits[bit / 64] = (hash.bits[bit / 64] & ~mask) | (~from.bits[bit / 64] & mask);
  }
  return hash;
}

NearHashes search(std::span<const ImageHash> hashes, std::span<const std::uint32_t> parts, bool across_parts) {
  return find_near_hashes(hashes, parts, across_parts, threshold, [] {});
}

TEST_CASE("near hashes are those that comparing all pairs finds") {
  for (const std::uint32_t count : {0, 1, 50, 5000}) {
    Random random(count);
    std::vector<ImageHash> hashes;
    std::vector<std::uint32_t> parts;
    while (hashes.size() < count) {
      const int distance = random.next_below(4) == 0 ? 5 : most_distance + static_cast<int>(random.next_below(2));
      const bool is_copy = !hashes.empty() && random.next_below(3) > 0;
      hashes.push_back(is_copy ? at_distance(hashes[random.next_below(hashes.size())], distance, random)
                               : any_hash(random));
      parts.push_back(random.next_below(3));
    }
    UnionFind expected(count);
    std::vector<bool> has_earlier(count);
    for (std::uint32_t row = 0; row < count; ++row) {
      for (std::uint32_t other = 0; other < row; ++other) {
        if (bits_apart(hashes[row], hashes[other]) > most_distance) continue;
        expected.unite(row, other);
        if (parts[row] != parts[other]) has_earlier[parts[row] > parts[other] ? row : other] = true;
      }
    }

    UnionFind groups(count);
    for (const Match& match : search(hashes, std::vector<std::uint32_t>(count), false).matches)
      groups.unite(match.row, match.other);
    std::uint32_t misplaced = 0;
    for (std::uint32_t row = 0; row < count; ++row) misplaced += groups.find(row) == expected.find(row) ? 0 : 1;
    CHECK(misplaced == 0);

    std::vector<bool> matched(count);
    for (const Match& match : search(hashes, parts, true).matches) {
      REQUIRE((!matched[match.row] && parts[match.other] < parts[match.row]));
      REQUIRE(match.score == 1 - bits_apart(hashes[match.row], hashes[match.other]) / 256.0);
      matched[match.row] = true;
    }
    CHECK(matched == has_earlier);
  }
}

TEST_CASE("a large clique of hashes is joined within the bound on work") {
  Random random(1);
  const ImageHash centre = any_hash(random);
  std::vector<ImageHash> hashes;
  while (hashes.size() < 50'000) hashes.push_back(at_distance(centre, 3, random));
  const NearHashes found = search(hashes, std::vector<std::uint32_t>(hashes.size()), false);
  CHECK(found.matches.size() == hashes.size() - 1);
  CHECK(!found.is_cut_short);
}

}  // namespace
}  // namespace cleave::core
