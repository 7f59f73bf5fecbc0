#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "api/access.h"
#include "base/text.h"
#include "base/union_find.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/text/overlapping_rows.h"
#include "split/text/similar_rows.h"
#include "split/text/text_index.h"
#include "tests/support/frames.h"

namespace cleave::core {
namespace {

using Words = std::vector<std::string>;

struct StoreTexts {
  static constexpr std::string_view name = "test.store_texts";
  FrameInfo frame;
  Buffer all;

  void map(Work& work, std::size_t chunk, const Block& /*inputs*/) const {
    Array<std::uint32_t> rows(frame.layout.rows_in(chunk));
    std::iota(rows.begin(), rows.end(), frame.layout.starts[chunk]);
    work.put(frame.set, chunk, {take(all, rows)}, Keep::in_memory);
  }
};

struct Warnings : Observer {
  void warn(const std::string& text) override { all.push_back(text); }
  std::vector<std::string> all;
};

/// Runs `body` on a column of the texts, and returns the warnings.
std::vector<std::string> with_column(const std::vector<Words>& texts, std::size_t chunk_rows,
                                     const std::function<void(Job&, const KeyFrame&)>& body) {
  Block owner;
  Values values{Storage::bytes};
  for (const Words& words : texts) values.texts.push_back(owner.emplace_back(Buffer::copy_of(join(words, " "))).view());
  const Cluster cluster = Cluster::embedded();
  Warnings warnings;
  run_job(Access::node(cluster), warnings, "texts", {}, [&](Job& job) {
    FrameInfo frame{job.new_set(), {{"text", {Type::text}}}};
    for (std::size_t row = 0; row < texts.size(); row += chunk_rows)
      frame.add_chunk(std::min(chunk_rows, texts.size() - row), frame.homes.size(), job.nodes().front());
    run(job, StoreTexts{frame, encode(values)}, frame.homes);
    body(job, {frame, {0}});
  });
  return warnings.all;
}

Words random_words(Random& random, std::size_t count, std::uint64_t vocabulary = 5000) {
  Words words;
  while (words.size() < count) words.push_back(cat("w", random.next_below(vocabulary)));
  return words;
}

/// Texts of many lengths, most of them under one banner, with edited copies of each other.
std::vector<Words> random_corpus(Random& random, std::size_t count) {
  const Words banner = random_words(random, std::array{0, 10, 60}[random.next_below(3)]);
  const std::uint64_t longest = std::array{4, 20, 60}[random.next_below(3)];
  const std::uint64_t vocabulary = std::array{30, 5000}[random.next_below(2)];
  std::vector<Words> texts;
  while (texts.size() < count) {
    Words words = random.next_below(10) > 0 ? banner : Words{};
    std::ranges::move(random_words(random, random.next_below(longest), vocabulary), std::back_inserter(words));
    if (!texts.empty() && random.next_below(3) == 0) {
      words = texts[random.next_below(texts.size())];
      for (std::size_t edits = random.next_below(words.size() / 6 + 1); edits > 0; --edits)
        words[random.next_below(words.size())] = random_words(random, 1).front();
    }
    texts.push_back(std::move(words));
  }
  return texts;
}

/// The shingles of words of each text, as sorted numbers.
std::vector<std::vector<std::size_t>> shingle_sets(const std::vector<Words>& texts, std::size_t length,
                                                   bool short_too) {
  std::map<std::string, std::size_t> numbers;
  std::vector<std::vector<std::size_t>> sets;
  for (const Words& words : texts) {
    const std::size_t size = short_too ? std::clamp<std::size_t>(words.size(), 1, length) : length;
    std::set<std::size_t> set;
    for (std::size_t at = 0; at + size <= words.size(); ++at)
      set.insert(numbers.try_emplace(join(std::span(words).subspan(at, size), " "), numbers.size()).first->second);
    sets.emplace_back(set.begin(), set.end());
  }
  return sets;
}

Jaccard jaccard_of(const std::vector<std::size_t>& a, const std::vector<std::size_t>& b) {
  std::vector<std::size_t> both;
  std::ranges::set_intersection(a, b, std::back_inserter(both));
  return {both.size(), std::max<std::size_t>(1, a.size() + b.size() - both.size())};
}

std::vector<std::uint32_t> random_parts(Random& random, std::size_t count) {
  std::vector<std::uint32_t> parts(count);
  for (std::uint32_t& part : parts) part = std::array{0U, 0U, 1U, 2U, no_part}[random.next_below(5)];
  return parts;
}

/// Whether each of the second half of the texts matches one of the first.
std::vector<bool> matches_in_index(const std::vector<Words>& texts,
                                   const std::function<std::unique_ptr<TextIndex>(const KeyTable&)>& make) {
  KeyTable table;
  for (const Words& words : std::span(texts).first(texts.size() / 2)) {
    if (!words.empty()) table.intern(join(words, " "));
  }
  const auto index = make(table);
  const auto matcher = index->matcher();
  std::vector<bool> found(texts.size());
  for (std::size_t row = texts.size() / 2; row < texts.size(); ++row)
    found[row] = matcher->matches(Buffer::copy_of(join(texts[row], " ")).view());
  return found;
}

}  // namespace

TEST_CASE("similar rows are those that a comparison of all pairs finds, in any layout") {
  Random random(1);
  std::size_t expected_links = 0;
  std::size_t found_links = 0;
  for (int trial = 0; trial < 42; ++trial) {
    const std::vector<Words> texts = random_corpus(random, 200);
    const std::vector<std::uint32_t> parts = random_parts(random, texts.size());
    const Similarity similarity{{std::array<std::uint64_t, 7>{1, 20, 60, 100, 160, 180, 200}[trial % 7], 200},
                                {true, static_cast<std::uint32_t>(1 + trial % 3)}};
    const auto sets = shingle_sets(texts, similarity.shingling.length, true);
    UnionFind groups(texts.size());
    std::vector<bool> leaks(texts.size());
    std::vector<bool> in_first_half(texts.size());
    for (std::uint32_t a = 0; a < texts.size(); ++a) {
      for (std::uint32_t b = 0; b < texts.size(); ++b) {
        if (!jaccard_of(sets[a], sets[b]).reaches(similarity.threshold)) continue;
        groups.unite(a, b);
        leaks[a] = leaks[a] || (parts[b] < parts[a] && parts[a] != no_part);
        in_first_half[a] = in_first_half[a] || (b < texts.size() / 2 && a >= texts.size() / 2);
      }
    }

    std::vector<std::vector<std::uint32_t>> by_layout;
    for (const std::size_t chunk_rows : {7, 1000}) {
      const auto warnings = with_column(texts, chunk_rows, [&](Job& job, const KeyFrame& column) {
        const Array<std::uint32_t> firsts = first_similar_rows(SimilarSearch::of(job, column, similarity));
        auto& result = by_layout.emplace_back(firsts.begin(), firsts.end());
        for (std::uint32_t row = 0; row < texts.size(); ++row) {
          REQUIRE(groups.find(firsts[row]) == groups.find(row));
          expected_links += (groups.find(row) != row ? 1 : 0) + (leaks[row] ? 1 : 0);
          found_links += firsts[row] != row ? 1 : 0;
        }
        for (const Match& match : find_similar_rows(SimilarSearch::of(job, column, similarity), parts)) {
          const Jaccard exact = jaccard_of(sets[match.row], sets[match.other]);
          REQUIRE((parts[match.other] < parts[match.row] && parts[match.row] != no_part));
          REQUIRE((exact.reaches(similarity.threshold) && exact.value() == match.score));
          result.insert(result.end(), {match.row, match.other});
          ++found_links;
        }
      });
      CHECK(warnings.empty());
    }
    REQUIRE(by_layout[0] == by_layout[1]);

    const std::vector<bool> found =
        matches_in_index(texts, [&](const KeyTable& table) { return TextIndex::of_similar(table, similarity); });
    for (std::size_t row = 0; row < texts.size(); ++row) REQUIRE((in_first_half[row] || !found[row]));
    expected_links += std::ranges::count(in_first_half, true);
    found_links += std::ranges::count(found, true);
  }
  CHECK(expected_links > 10'000);
  CHECK(found_links >= expected_links - expected_links / 1000);
}

TEST_CASE("overlapping rows are those that a comparison of all pairs finds") {
  Random random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const std::vector<Words> texts = random_corpus(random, 120);
    const std::vector<std::uint32_t> parts = random_parts(random, texts.size());
    const std::uint32_t words = std::array{1, 2, 5, 13}[trial % 4];
    const auto sets = shingle_sets(texts, words, false);
    std::vector<std::pair<std::uint32_t, std::uint32_t>> expected;
    std::vector<bool> in_first_half(texts.size());
    for (std::uint32_t a = 0; a < texts.size(); ++a) {
      std::set<std::pair<std::uint32_t, std::uint32_t>> earlier;
      for (std::uint32_t b = 0; b < texts.size(); ++b) {
        if (jaccard_of(sets[a], sets[b]).shared == 0) continue;
        if (parts[b] < parts[a] && parts[a] != no_part) earlier.emplace(parts[b], b);
        in_first_half[a] = in_first_half[a] || (b < texts.size() / 2 && a >= texts.size() / 2);
      }
      if (!earlier.empty()) expected.emplace_back(a, earlier.begin()->second);
    }

    std::vector<std::pair<std::uint32_t, std::uint32_t>> found;
    with_column(texts, 1 + random.next_below(150), [&](Job& job, const KeyFrame& column) {
      for (const Match& match : find_overlapping_rows(job, column, parts, words)) {
        REQUIRE(match.score >= words);
        found.emplace_back(match.row, match.other);
      }
    });
    REQUIRE(found == expected);
    REQUIRE(matches_in_index(texts, [&](const KeyTable& table) { return TextIndex::of_overlap(table, words); }) ==
            in_first_half);
  }
}

// A search that compared all pairs of these would run out of effort, and warn.
TEST_CASE("copies, a clique of near copies and a banner are searched in full") {
  constexpr std::size_t count = 40'000;
  Random random(3);
  const Words shared = random_words(random, 24);
  for (const std::size_t own_words : {0, 1, 8}) {
    std::vector<Words> texts(count, shared);
    for (Words& words : texts) std::ranges::move(random_words(random, own_words, 1 << 30), std::back_inserter(words));
    const auto warnings = with_column(texts, 5000, [&](Job& job, const KeyFrame& column) {
      const Array<std::uint32_t> firsts = first_similar_rows(SimilarSearch::of(job, column, {{4, 5}, {true, 1}}));
      CHECK(std::set(firsts.begin(), firsts.end()).size() == (own_words < 8 ? 1 : count));
    });
    CHECK(warnings.empty());
  }
}

}  // namespace cleave::core
