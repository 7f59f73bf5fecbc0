#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <set>
#include <string>

#include "base/integer_table.h"
#include "base/text.h"
#include "split/text/fingerprint.h"
#include "split/text/normalizer.h"
#include "split/text/shared_words.h"
#include "split/text/shingler.h"
#include "split/text/text_kernels.h"
#include "tests/support/frames.h"

namespace cleave::core {
namespace {

std::string normalized(std::string_view text) { return std::string(Normalizer()(Buffer::copy_of(text).view())); }

/// Mostly ASCII, with what composes, expands, folds or is no UTF-8 among it.
std::string random_text(Random& random) {
  constexpr std::array<std::string_view, 12> others{"\u0301", "\u0338", "é",      "ß",    "ﬁ",    "İ",
                                                    "’",      "한",     "\u11A8", "\xE9", "\xF0", "😀"};
  const std::uint64_t others_in_100 = std::array{0, 0, 1, 30}[random.next_below(4)];
  const bool is_prose = random.next_below(2) == 0;
  std::string text;
  for (std::size_t size = random.next_below(300); text.size() < size;) {
    if (random.next_below(100) < others_in_100) {
      text += others[random.next_below(others.size())];
    } else {
      text += is_prose ? "abcdeAZ09  ,"[random.next_below(12)] : static_cast<char>(random.next_below(128));
    }
  }
  return text;
}

bool share_a_band(const Fingerprint& a, const Fingerprint& b) {
  IntegerTable keys;
  Array<std::uint32_t> ids(a.band_keys.size());
  keys.intern({reinterpret_cast<const std::int64_t*>(a.band_keys.data()), ids.size()}, ids.data());
  const auto has = [&](std::uint64_t key) { return keys.find(static_cast<std::int64_t>(key)) != IntegerTable::absent; };
  return std::ranges::any_of(b.band_keys,
                             [&](auto key) { return has(key ^ 1) || (!Fingerprint::is_guest(key) && has(key)); });
}

}  // namespace

TEST_CASE("text is normalised by NFKC, then folded, and then cut into words") {
  CHECK(normalized("  Hello,   WORLD_42! ") == "hello world 42");
  CHECK(normalized("?!").empty());
  CHECK(normalized("Straße ﬁn ½ Ⅳ") == "strasse fin 1 2 iv");
  CHECK(normalized("CAFE\u0301") == "caf\u00E9");
  CHECK(normalized("a=\u0338b") == "a b");
  CHECK(normalized("\u01F0") == "j\u030C");  // Folding comes last, so it does not compose again.
  CHECK(normalized("a\u0301\u0323") == "\u1EA1\u0301");
  CHECK(normalized("\u1100\u1161\u11A8 \uAC00\u11A7") == "\uAC01 \uAC00\u11A7");
  CHECK(normalized("CAF\xC9 \x93x\x94") == "caf\u00E9 x");
}

TEST_CASE("the vector paths normalise and hash as the plain ones do") {
  on_every_target([] {
    Random random(1);
    Normalizer normalize;
    for (int trial = 0; trial < 3000; ++trial) {
      const Buffer given = Buffer::copy_of(random_text(random));
      const Buffer text = Buffer::copy_of(normalize.plainly(given.view()));
      REQUIRE(normalize(given.view()) == text.view());
      REQUIRE(is_utf8(text.view()));

      Shingler shingler({trial % 3 == 0, static_cast<std::uint32_t>(1 + random.next_below(10))});
      const Array<std::uint64_t> expected(shingler.runs_plainly(text.view()));
      REQUIRE(std::ranges::equal(shingler.runs(text.view()), expected));
      const auto set = shingler.set(text.view());
      if (expected.empty()) {
        REQUIRE(set.size() == (text.empty() ? 0 : 1));
      } else {
        const std::set<std::uint64_t> distinct(expected.begin(), expected.end());
        REQUIRE(set.size() == distinct.size());
        REQUIRE(std::set<std::uint64_t>(set.begin(), set.end()) == distinct);
      }
    }
  });
}

TEST_CASE("the least products and the distance of sketches are the same on every target") {
  on_every_target([] {
    Random random(2);
    for (int trial = 0; trial < 200; ++trial) {
      Array<std::uint64_t> words(std::size_t{1} << random.next_below(7));
      for (std::uint64_t& word : words) word = random.next();
      Array<std::uint32_t> multipliers(random.next_below(40));
      for (std::uint32_t& multiplier : multipliers) multiplier = static_cast<std::uint32_t>(random.next());
      Array<std::uint32_t> least(multipliers.size());
      least_products(words, multipliers, least.data());
      for (std::size_t i = 0; i < least.size(); ++i) {
        const auto product = [&](std::uint64_t word) { return static_cast<std::uint32_t>(word) * multipliers[i]; };
        REQUIRE(least[i] == product(std::ranges::min(words, {}, product)));
      }

      Array<std::uint64_t> shorter(std::max<std::size_t>(1, words.size() >> random.next_below(3)), random.next());
      const std::uint32_t distance = folded_distance(shorter, words);
      for (std::size_t i = 0; i < words.size(); ++i) shorter[i % shorter.size()] ^= words[i];
      std::uint32_t expected = 0;
      for (const std::uint64_t word : shorter) expected += std::popcount(word);
      REQUIRE(distance == expected);
    }
  });
}

TEST_CASE("pairs that are just at the threshold have a band in common and pass the sketch") {
  constexpr int trials = 1000;
  std::uint64_t next_word = 0;
  const auto words = [&](std::size_t count) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) text += cat("w", next_word++, " ");
    return text;
  };
  int all_missed = 0;
  int all_trials = 0;
  for (const std::uint64_t percent : {1, 5, 20, 50, 80, 90, 97}) {
    for (const std::size_t size : {10, 100, 400}) {
      // The banner is so many tenths of what the two have in common.
      for (const std::size_t tenths : {0, 5, 9, 10}) {
        if (size * percent % 100 != 0) continue;
        const std::size_t shared = size * percent / 100;
        const Similarity similarity{{percent, 100}, {true, 1}};
        const std::string banner = words(shared * tenths / 10);
        Shingler shingler(similarity.shingling);
        Normalizer normalize;
        Array<std::uint64_t> votes;
        for (int voter = 0; voter < 9; ++voter)
          CommonShingles::vote(shingler, normalize(Buffer::copy_of(banner).view()), votes);
        const CommonShingles common = CommonShingles::of_votes(std::move(votes), 9);
        Fingerprinter first(similarity, common);
        Fingerprinter second(similarity, common);

        int missed = 0;
        for (int trial = 0; trial < trials; ++trial) {
          const std::string both = banner + words(shared - shared * tenths / 10);
          const std::size_t own = (size - shared) * (trial % 3) / 4;
          const Fingerprint a = first(normalize(Buffer::copy_of(both + words(own)).view()));
          const Fingerprint b = second(normalize(Buffer::copy_of(both + words(size - shared - own)).view()));
          const bool meet = share_a_band(a, b);
          missed += meet && a.sketch.may_be_similar(b.sketch, similarity.threshold.value()) ? 0 : 1;
        }
        CHECK_MESSAGE(missed <= trials / 200, percent, "% of ", size, " with ", tenths, " tenths in the banner");
        all_missed += missed;
        all_trials += trials;
      }
    }
  }
  CHECK(all_missed <= all_trials / 800);
}

TEST_CASE("the longest run of shared words is found") {
  const Buffer a = Buffer::copy_of(std::string_view("a b c x d e f g y"));
  const Buffer b = Buffer::copy_of(std::string_view("d e f g a b c"));
  SharedWords three(3);
  CHECK(three.longest(a.view(), b.view()).text == "d e f g");
  CHECK(three.longest(b.view(), a.view()).words == 4);
  CHECK(SharedWords(5).longest(a.view(), b.view()).words == 0);
  CHECK(SharedWords(8).longest(b.view(), b.view()).words == 0);
}

}  // namespace cleave::core
