#include <doctest/doctest.h>

#include "base/text.h"
#include "tests/support/frames.h"
#include "tests/support/oracles.h"

namespace cleave::core {
namespace {

std::string random_text(Random& random, char separator, bool with_stray_quotes) {
  const auto letters = [&](std::string_view alphabet, std::size_t most) {
    std::string text;
    for (std::size_t left = random.next_below(most + 1); left > 0; --left) {
      const char letter = alphabet[random.next_below(alphabet.size())];
      text += letter == 'Q' ? "\"\"" : std::string(1, letter);
    }
    return text;
  };
  std::string text;
  const bool has_long_fields = random.next_below(10) == 0;
  for (std::size_t fields = random.next_below(random.next_below(20) == 0 ? 2000 : 60); fields > 0; --fields) {
    if (has_long_fields && fields < 30) {
      const std::string filler(random.next_below(3000), 'x');
      text += random.next_below(2) == 0 ? cat('"', filler, letters("a,\nQ", 3), filler, '"') : filler;
      text += random.next_below(2) == 0 ? separator : '\n';
    }
    text += random.next_below(3) == 0 ? cat('"', letters("ab, \r\nQQ", 70), '"')
                                      : "c" + letters(with_stray_quotes ? "abababab \"" : "ab", 9);
    text +=
        std::array<std::string, 6>{{{separator}, {separator}, {separator}, "\n", "\r\n", "\r"}}[random.next_below(6)];
    if (random.next_below(40) == 0) text += random.next_below(2) == 0 ? separator : '\n';
  }
  return text.substr(0, text.size() - random.next_below(std::min<std::size_t>(text.size(), 30) + 1));
}

}  // namespace

TEST_CASE("the vector scanner agrees with the state machine, or declines") {
  on_every_target([] {
    Random random(3);
    std::array<int, 3> verdicts{};
    for (int trial = 0; trial < 3000; ++trial) {
      const Dialect dialect{std::array{",", " ", "\t", ""}[trial % 4], trial % 11 != 0};
      const Buffer text =
          Buffer::copy_of(random_text(random, trial % 4 == 3 ? ',' : dialect.separator[0], trial % 5 == 0));
      const Verdict verdict = compare_scanners(text.view(), dialect);
      REQUIRE_MESSAGE(verdict != Verdict::differs, printable(text.view()));
      ++verdicts[static_cast<int>(verdict)];
    }
    CHECK(verdicts[static_cast<int>(Verdict::agrees)] > 1200);
    CHECK(verdicts[static_cast<int>(Verdict::declined)] > 300);
  });
}

TEST_CASE("the scanner tells which line feeds end records, and when text is ASCII") {
  on_every_target([] {
    Random random(6);
    for (int trial = 0; trial < 2000; ++trial) {
      const std::size_t longest = std::array{4, 50, 200, 9000}[trial % 4];
      // Many rows of which none is short take another way through the scanner.
      const int rows = trial % 7 == 0 && longest < 9000 ? 400 : 12;
      const std::size_t shortest = rows > 12 ? 26 + random.next_below(8) : 0;
      const int odd_row = static_cast<int>(random.next_below(rows));
      const std::string_view oddity = std::array{"", "\n", "\r", "\xC3\xA9", " ", ","}[random.next_below(6)];
      std::string lines;
      for (int row = 0; row < rows; ++row) {
        const std::string_view quote = oddity == "\n" || (oddity != "\r" && trial % 3 == 0) ? "\"" : "";
        lines += cat(quote, std::string(random.next_below(longest), 'x'), row == odd_row ? oddity : "",
                     std::string(shortest + random.next_below(longest), 'y'), quote,
                     std::string(random.next_below(4), ','), ",1", trial % 5 == 0 ? "\r\n" : "\n");
      }
      const Buffer text = Buffer::copy_of(lines);
      REQUIRE(compare_scanners(text.view(), {}) == Verdict::agrees);
      REQUIRE(scan(text.view(), {}, false).record_ends == (oddity == "\r"   ? RecordEnds::unknown
                                                           : oddity == "\n" ? RecordEnds::unquoted_feeds
                                                                            : RecordEnds::all_feeds));
    }
  });
}

TEST_CASE("the vector code for quoted fields agrees with the plain version") {
  const Buffer spelled = Buffer::copy_of(std::string_view(R"("say ""hi""")"));
  CHECK(std::string(unquote(spelled.view(), Array<char>(spelled.size()).data())) == R"(say "hi")");
  on_every_target([] {
    Random random(7);
    for (int trial = 0; trial < 3000; ++trial) {
      Block owner;
      std::vector<std::string_view> fields;
      for (int field = 0; field < 5; ++field) {
        std::string text = random.next_below(8) == 0 ? "" : "\"";
        const std::uint64_t rarity = std::array{2, 10, 500}[random.next_below(3)];
        for (std::size_t left = random.next_below(trial % 2 == 0 ? 8 : 200); left > 0; --left)
          text += random.next_below(rarity) > 0 ? std::string(1, "abc"[left % 3])
                  : random.next_below(40) > 0   ? "\"\""
                                                : "\"";
        text += std::array{"\"", "\"", "\"", "\"", "\" ", ""}[random.next_below(6)];
        fields.push_back(owner.emplace_back(Buffer::copy_of(text + "\"\"\"")).view().substr(0, text.size()));
      }
      REQUIRE(agrees_on_unquoting(fields));
    }
  });
}

TEST_CASE("the vector code for short numbers agrees with the full parser, or declines") {
  on_every_target([] {
    Random random(5);
    int agreed = 0;
    for (int trial = 0; trial < 40'000; ++trial) {
      std::string text = random.next_below(3) == 0 ? "-" : "";
      for (std::size_t left = 1 + random.next_below(10); left > 0; --left) {
        const std::string_view alphabet = random.next_below(6) == 0 ? "....,,-+e /:\x8A\xFF" : "001234567899";
        text += alphabet[random.next_below(alphabet.size())];
      }
      const Buffer padded = Buffer::copy_of(text + (trial % 3 == 0 ? ".5555555555" : "77777777"));
      const Verdict verdict = compare_number_kernels(padded.view().substr(0, text.size()), trial % 4 == 0 ? ',' : '.');
      if (verdict == Verdict::differs) FAIL(text);
      agreed += verdict == Verdict::agrees ? 1 : 0;
    }
    CHECK(agreed > 12'000);
  });
}

TEST_CASE("the quick cell parsers agree with the full ones, or decline") {
  Random random(4);
  const std::array<std::string, 8> seeds{"0",
                                         "-1234567",
                                         "123456789012345",
                                         "-31.52",
                                         "1234567,12345678",
                                         "2024-02-29",
                                         "1999-12-31T23:59:59.123456Z",
                                         "2023-01-01 00:00:00"};
  int agreed = 0;
  for (int trial = 0; trial < 300'000; ++trial) {
    std::string text = seeds[trial % seeds.size()];
    for (std::size_t edits = random.next_below(4); edits > 0; --edits) {
      const std::string_view alphabet = "01234567890123456789-.,:/ +eZ\xB0";
      text.replace(random.next_below(text.size() + 1), random.next_below(2), random.next_below(2),
                   alphabet[random.next_below(alphabet.size())]);
    }
    if (text.empty()) continue;
    // What follows a cell must not matter.
    const Buffer padded = Buffer::copy_of(text + (trial % 3 == 0 ? ".5555555555" : "77777777"));
    const Verdict verdict = compare_cell_parsers(padded.view().substr(0, text.size()));
    if (verdict == Verdict::differs) FAIL(text);
    agreed += verdict == Verdict::agrees ? 1 : 0;
  }
  CHECK(agreed > 100'000);
}

TEST_CASE("the vector code for times takes every day from 1901 to 2099, and no day that does not exist") {
  on_every_target([] {
    int agreed = 0;
    for (int day = 0; day < 204 * 13 * 32; ++day) {
      const auto two = [](int number) { return cat(number / 10, number % 10); };
      const Buffer text = Buffer::copy_of(cat(1898 + day / 32 / 13, "-", two(day / 32 % 13), "-", two(day % 32),
                                              day % 3 == 0 ? "T" : " ", two(day % 24), ":", two(day % 60), ":",
                                              two(day / 7 % 60), day % 5 == 0 ? "Z" : ""));
      const Verdict verdict = compare_number_kernels(text.view(), '.');
      if (verdict == Verdict::differs) FAIL(std::string(text.view()));
      agreed += verdict == Verdict::agrees ? 1 : 0;
    }
    CHECK(agreed == 199 * 365 + 49);
  });
}

}  // namespace cleave::core
